-- The three normalisations, y = x·D^(−b) with D = 1 + a·Σ m² over a neighbourhood, and the projection of filters.
local check = require "gibbous.support.check"
local core = require "gibbous.core"
local layer = require "gibbous.nn.layer"
local shapes = require "gibbous.support.shapes"
local gb = core.gb

local normalization = {}

---Sums over each element's neighbourhood, and the transpose of that. Both divide by their second argument.
---@class gibbous.nn.Neighborhood
---@field sum fun(t: gibbous.Tensor, divisor: number): gibbous.Tensor
---@field spread fun(t: gibbous.Tensor, divisor: number): gibbous.Tensor
---@field area? integer set if m is x less its local mean; otherwise m is x

---A window of k from i − ⌊k/2⌋ on, for each position i.
---@param size integer
---@param k integer
---@return integer[]
local function centred(size, k)
  return { size, k, 1, k // 2, size }
end

---@param shape integer[]
---@param planes integer[] the same elements, with the windows on the last two axes
---@param windows gibbous.nn.Windows
---@return gibbous.nn.Neighborhood
local function sliding(shape, planes, windows)
  return {
    sum = function(t, divisor)
      return core.pool(t:reshape(planes), windows, divisor):reshape(shape)
    end,
    spread = function(t, divisor)
      return core.unpool(t:reshape(planes), windows, divisor):reshape(shape)
    end,
  }
end

---@param shape integer[]
---@param k any
---@return gibbous.nn.Neighborhood
---@return integer area
local function patches(shape, k)
  local window = layer.pair(k, "k", 1)
  local windows = { centred(shape[#shape - 1], window[1]), centred(shape[#shape], window[2]) }
  return sliding(shape, shape, windows), window[1] * window[2]
end

---@param shape integer[]
---@param k any
---@return gibbous.nn.Neighborhood
local function centred_patches(shape, k)
  local around, area = patches(shape, k)
  around.area = area
  return around
end

---@param shape integer[]
---@param k any
---@param options table
---@return gibbous.nn.Neighborhood
local function channel_runs(shape, k, options)
  k = check.integer(k, "k", 1, layer.LARGEST)
  local channels, pixels = shape[#shape - 2] or 1, shape[#shape - 1] * shape[#shape]
  local planes = { shapes.product(shape, 1, #shape - 3), channels, pixels }
  if not check.flag(options.blocked, "blocked") then
    return sliding(shape, planes, { centred(channels, k), centred(pixels, 1) })
  end
  local blocks = { { channels, k, k, 0, (channels + k - 1) // k }, centred(pixels, 1) }
  local function sum(t, divisor)
    return core.unpool(core.pool(t:reshape(planes), blocks, divisor), blocks, 1):reshape(shape)
  end
  return { sum = sum, spread = sum }
end

---@param x gibbous.Tensor
---@param around gibbous.nn.Neighborhood
---@param dtype gibbous.Dtype integers are rounded to it only afterwards
---@return gibbous.Tensor m
local function deviations(x, around, dtype)
  if not around.area then
    return x:to(dtype)
  end
  x = x:to(dtype == "float64" and dtype or check.working_dtype(x))
  return (x - around.sum(x, around.area)):to(dtype)
end

---@param m gibbous.Tensor
---@param around gibbous.nn.Neighborhood
---@param a number
---@return gibbous.Tensor D
local function denominator(m, around, a)
  return around.sum(m:square(), 1):affine(a, 1)
end

---Adds a normalisation and its backward pass.
---@param name string
---@param neighborhood fun(shape: integer[], k: any, options: table): gibbous.nn.Neighborhood
---@param keys string its options
local function define(name, neighborhood, keys)
  normalization[name] = function(x, k, a, b, options)
    options = check.options(options, keys)
    local around = neighborhood(check.ndim(x, "x", 2, true):shape(), k, options)
    a, b = check.not_negative(a, "a"), check.finite(b, "b")
    local D = denominator(deviations(x, around, check.float_dtype(x)), around, a)
    x = layer.real(x)
    if check.flag(options.denominator, "denominator") then
      return x * D ^ -b, D
    end
    return x * D ^ -b
  end

  normalization[name .. "_backward"] = function(delta, x, k, a, b, options)
    options = check.options(options, keys .. ", " .. layer.BLEND)
    local shape = check.ndim(x, "x", 2, true):shape()
    local around, D = neighborhood(shape, k, options), options.denominator
    check.together(layer.delta(delta, shape), x)
    a, b = check.not_negative(a, "a"), check.finite(b, "b")
    local m = deviations(x, around, check.float_dtype(x, delta))
    x = layer.real(x, delta)
    D = D == nil and denominator(m, around, a) or layer.delta(D, shape, "denominator"):to(x:dtype())
    local direct = delta * D ^ -b
    local q = m * around.spread(direct * x / D, 1) * (-2.0 * a * b)
    return layer.blend(around.area and direct + q - around.spread(q, around.area) or direct + q, options)
  end
end

define("response_norm", patches, "denominator")
define("contrast_norm", centred_patches, "denominator")
define("cross_channel_norm", channel_runs, "blocked, denominator")

---What scales each filter into the ball.
---@param w gibbous.Tensor
---@param radius any
---@param options any
---@return gibbous.Tensor
local function shrinkage(w, radius, options)
  local axes = check.options(options, "axes").axes
  if axes == nil then
    axes = check.ndim(w, "w", 1, true):ndim() == 1 and 1 or select(2, shapes.partition(1, w:ndim()))
  end
  local norms = w:norm2(axes, { keepdims = true })
  return gb.where(norms:le(check.parameter(radius, "radius", check.not_negative)), 1, radius / norms)
end

---@param w gibbous.Tensor
---@param radius number|gibbous.Tensor
---@param options? { axes?: gibbous.Axes }
---@return gibbous.Tensor
function normalization.renorm(w, radius, options)
  return w * shrinkage(check.tensor(w, "w"), radius, options)
end

---@param w gibbous.Tensor
---@param radius number|gibbous.Tensor
---@param options? { axes?: gibbous.Axes }
---@return gibbous.Tensor w
function normalization.renorm_(w, radius, options)
  return check.float(w, "w"):mul_(shrinkage(w, radius, options))
end

return normalization
