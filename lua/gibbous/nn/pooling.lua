-- Pooling over windows, and over runs of entries along an axis.
local check = require "gibbous.support.check"
local core = require "gibbous.core"
local layer = require "gibbous.nn.layer"
local shapes = require "gibbous.support.shapes"
local gb = core.gb

local FORWARD, GROUP = "stride, padding", "op, eps"
local BACKWARD, GROUP_BACKWARD = FORWARD .. ", " .. layer.BLEND, GROUP .. ", " .. layer.BLEND
local KEEP = { keepdims = true }

local pooling = {}

---@param shape integer[]
---@param k any
---@param options table
---@return gibbous.nn.Windows
---@return integer[] pooled the result's shape
---@return number area
local function measure(shape, k, options)
  local window, padding = layer.pair(k, "k", 1), layer.pair(options.padding or 0, "padding", 0)
  if padding[1] >= window[1] or padding[2] >= window[2] then
    check.fail(
      "the padding must be smaller than the window, %s, got %s",
      check.describe(window),
      check.describe(padding)
    )
  end
  layer.not_empty(shape)
  local windows, pooled =
    layer.windows(shape, window, layer.pair(options.stride or window, "stride", 1), padding)
  return windows, pooled, window[1] * window[2]
end

---@param x gibbous.Tensor
---@param k gibbous.nn.Pair
---@param options? gibbous.nn.PoolOptions
---@return gibbous.Tensor
function pooling.max_pool2d(x, k, options)
  return core.pool(x, (measure(check.ndim(x, "x", 2, true):shape(), k, check.options(options, FORWARD))))
end

---@param x gibbous.Tensor
---@param k gibbous.nn.Pair
---@param options? gibbous.nn.PoolOptions
---@return gibbous.Tensor
function pooling.avg_pool2d(x, k, options)
  local windows, _, area = measure(check.ndim(x, "x", 2, true):shape(), k, check.options(options, FORWARD))
  return core.pool(x, windows, area)
end

---@param delta gibbous.Tensor
---@param x gibbous.Tensor
---@param k gibbous.nn.Pair
---@param options? gibbous.nn.PoolBackwardOptions
---@return gibbous.Tensor
function pooling.max_pool2d_backward(delta, x, k, options)
  options = check.options(options, BACKWARD)
  local windows, pooled = measure(check.ndim(x, "x", 2, true):shape(), k, options)
  local dx = core.unpool(layer.delta(delta, pooled), windows, x:to(check.working_dtype(x)))
  return layer.blend(dx:to(check.float_dtype(delta, x)), options)
end

---@param delta gibbous.Tensor
---@param x gibbous.Tensor|integer[]
---@param k gibbous.nn.Pair
---@param options? gibbous.nn.PoolBackwardOptions
---@return gibbous.Tensor
function pooling.avg_pool2d_backward(delta, x, k, options)
  options = check.options(options, BACKWARD)
  local windows, pooled, area = measure(layer.shape(x, "x", 2), k, options)
  return layer.blend(core.unpool(layer.delta(delta, pooled), windows, area), options)
end

---x as [the rest, n, entries after the axis], where each run lies along axis 2.
---@param x gibbous.Tensor
---@param axis any
---@param n any
---@param options table
---@return gibbous.Tensor runs
---@return integer[] reduced the result's shape
---@return string op
---@return number eps
local function split_runs(x, axis, n, options)
  local op = check.choice(options.op, "op", { "norm", "max", "sum_squares", "first", "mean" })
  local eps, shape = check.not_negative(options.eps or 0, "eps"), x:shape()
  axis, n = check.axis(axis, #shape), check.integer(n or 2, "n", 1)
  if shape[axis] % n ~= 0 then
    check.fail("n must divide the %d entries on axis %d, got %d", shape[axis], axis, n)
  elseif eps ~= 0 and op ~= "norm" then
    check.fail('eps is for op "norm", got op "%s"', op)
  end
  shape[axis] = shape[axis] // n
  return x:reshape(shapes.product(shape, 1, axis), n, shapes.product(shape, axis + 1, #shape)), shape, op, eps
end

---@param runs gibbous.Tensor
---@param eps number
---@return gibbous.Tensor
local function run_norms(runs, eps)
  local norms = runs:norm2(2, KEEP)
  return eps == 0 and norms or norms:smooth_abs(eps)
end

---@param x gibbous.Tensor
---@param axis integer
---@param n? integer
---@param options? gibbous.nn.GroupOptions
---@return gibbous.Tensor
function pooling.group_reduce(x, axis, n, options)
  local runs, reduced, op, eps =
    split_runs(layer.real(check.tensor(x, "x")), axis, n, check.options(options, GROUP))
  local y = op == "norm" and run_norms(runs, eps)
    or op == "first" and core.narrow(runs, 2, 1, 1):clone()
    or gb[op](runs, 2)
  return y:reshape(reduced)
end

---@param delta gibbous.Tensor
---@param x gibbous.Tensor
---@param axis integer
---@param n? integer
---@param options? gibbous.nn.GroupBackwardOptions
---@return gibbous.Tensor
function pooling.group_reduce_backward(delta, x, axis, n, options)
  options = check.options(options, GROUP_BACKWARD)
  check.together(check.tensor(delta, "delta"), check.tensor(x, "x"))
  local runs, reduced, op, eps = split_runs(layer.real(x, delta), axis, n, options)
  local length = runs:size(2)
  local d = layer.real(layer.delta(delta, reduced), x):reshape(#runs, 1, runs:size(3))
  local dx
  if op == "norm" then
    local y = run_norms(runs, eps)
    dx = gb.where(y:eq(0), 0, d * (runs / y))
  elseif op == "sum_squares" then
    dx = 2 * d * runs
  elseif op == "mean" then
    dx = d:expand(runs:shape()) / length
  else
    local places = gb.range(1, length, { device = x:device() }):reshape(length, 1)
    dx = gb.where(places:eq(op == "first" and 1 or x:reshape(runs:shape()):argmax(2, KEEP)), d, 0)
  end
  return layer.blend(dx:reshape(x:shape()), options)
end

return pooling
