-- Functors applied along an axis, and others that are composed of several.
local check = require "gibbous.support.check"
local core = require "gibbous.core"
local publish = require "gibbous.support.publish"
local gb = core.gb

local KEEP = { keepdims = true }
local SHORT_AXIS = 64
local plain, fused = {}, {}

---op(x[…, i, …], v[i], parameters…), with i running along the axis.
---@param x gibbous.Tensor
---@param op string|function a functor of two operands, or its name
---@param v gibbous.Tensor
---@param axis integer
---@param ... any the functor's parameters, then options: out, alpha, beta
---@return gibbous.Tensor
function fused.apply_along(x, op, v, axis, ...)
  local f, parameters = type(op) == "string" and gb[op] or op, { ... }
  core.callable(f, "op")
  local options = check.options(
    type(parameters[#parameters]) == "table" and table.remove(parameters) or nil,
    "out, alpha, beta"
  )
  local result = f(x, core.along(v, x, axis), table.unpack(parameters))
  return next(options) and core.blend(result, nil, options) or result
end

-- add_col, mul_row_ and so on: a column has an entry for each row, and a row one for each column.
for _, op in ipairs { "add", "sub", "mul", "div" } do
  for name, axis in pairs { col = 1, row = -1 } do
    for _, suffix in ipairs { "", "_" } do
      local functor = gb[op .. suffix]
      plain[op .. "_" .. name .. suffix] = function(x, v, options)
        return functor(x, core.along(v, check.ndim(x, "x", 2, true), axis), options)
      end
    end
  end
end

---@param x gibbous.Tensor
---@param y gibbous.Tensor
---@param options? { out?: gibbous.Tensor }
---@return gibbous.Tensor
function plain.outer(x, y, options)
  return gb.mul(check.ndim(x, "x", 1):unsqueeze(2), check.ndim(y, "y", 1), check.options(options, "out"))
end

---Integers are rounded to float32 only after the subtraction, and not at all for a float64 destination.
---@param x gibbous.Tensor
---@param axis? gibbous.Axes
---@param out any
---@return gibbous.Tensor
local function below_peak(x, axis, out)
  local dtype = check.float_dtype(check.tensor(x, "x"))
  if not check.is_float(x) then
    x, dtype = x:to "float64", gb.is_tensor(out) and check.float_dtype(out) or dtype
  end
  return (x:numel() == 0 and x or x - core.constant(x):max(axis or -1, KEEP)):to(dtype)
end

---@param x gibbous.Tensor
---@param axis? gibbous.Axes
---@param options table
---@return gibbous.Tensor
local function softmax(x, axis, options)
  local powers = below_peak(x, axis, options.out):exp()
  return powers:div(powers:sum(axis or -1, KEEP), options)
end

---@param x gibbous.Tensor
---@param axis? gibbous.Axes
---@param options table
---@return gibbous.Tensor
local function log_softmax(x, axis, options)
  local shifted = below_peak(x, axis, options.out)
  return shifted:sub(shifted:exp():sum(axis or -1, KEEP):log(), options)
end

---A GPU takes three kernels for any axis but the last, and so is quicker at a short one that is seen as the last.
---@param x any
---@param axis any
---@return boolean
local function gains_by_transposing(x, axis)
  if math.type(axis) ~= "integer" or not gb.is_tensor(x) or x:device() == "cpu" or core.may_need_gradient(x) then
    return false
  end
  return check.axis(axis, x:ndim()) < x:ndim() and x:size(axis) <= SHORT_AXIS and x:dtype() == check.float_dtype(x)
end

for name, formula in pairs { softmax = softmax, log_softmax = log_softmax } do
  fused[name] = function(x, axis, options)
    options = check.options(options, "out, mask")
    if next(options) or not gains_by_transposing(x, axis) then
      return formula(x, axis, options)
    end
    local result = gb.empty(x:shape(), { dtype = x:dtype(), device = x:device() })
    formula(x:transpose(axis, -1), -1, { out = result:transpose(axis, -1) })
    return result
  end
end

for _, name in ipairs { "softmax", "log_softmax" } do
  fused[name .. "_"] = function(x, axis, options)
    return fused[name](x, axis, { out = x, mask = check.options(options, "mask").mask })
  end
end

---a·x + b·y
---@param a number|gibbous.Tensor
---@param b number|gibbous.Tensor
---@param x gibbous.Tensor
---@param y gibbous.Tensor
---@param options? gibbous.FunctorOptions
---@return gibbous.Tensor
function plain.lincomb(a, b, x, y, options)
  return gb.axpby(x, y, a, b, options)
end

publish.plain(plain)
publish.fused(fused)
