-- Counting values into classes and bins.
local check = require "gibbous.support.check"
local core = require "gibbous.core"
local gb = core.gb

local plain = {}

---What may be given as an argument or as an option.
---@param value any
---@param options table
---@param name string
---@return any
local function either(value, options, name)
  if value and options[name] and not rawequal(value, options[name]) then
    check.fail("give %s either as an argument or as an option, not both", name)
  end
  return value or options[name]
end

---@param x gibbous.Tensor
---@param size? integer by default the largest value, which waits
---@return gibbous.Tensor values flat
---@return integer size
local function values_and_size(x, size)
  local values = check.indices(check.tensor(x, "x"), x):flatten()
  size = size or #values > 0 and math.max(values:max(), 1) or 0
  return values, check.integer(size, "size", 0)
end

---Checks on the device that every value is a whole number from 1 to `size`.
---@param values gibbous.Tensor
---@param size integer
---@return gibbous.Tensor values
---@return gibbous.Tensor classes 1 to `size`
local function classes_of(values, size)
  local classes = core.positions(size, values:device()):add_(1)
  return core.gather(classes, 1, values, false), classes
end

---How often each of 1…size occurs, or the sum of the weights where it does.
---@param x gibbous.Tensor
---@param size? integer the largest value
---@param options? { size?: integer, weights?: gibbous.Tensor }
---@return gibbous.Tensor
function plain.bincount(x, size, options)
  options = check.options(options, "size, weights")
  local given, count = values_and_size(x, either(size, options, "size"))
  local weights = options.weights
  if weights == nil and count > 0 and not core.may_join_one_kernel(given, count) then
    return core.routines.bincount("int64", given:contiguous(), count)
  end
  local values, classes = classes_of(given, count)
  if weights == nil then
    return gb.zeros_like(classes):index_add_(values, 1)
  elseif not check.tensor(weights, "weights"):same_shape(x) then
    core.expected(weights, "weights", "of shape " .. check.describe(x:shape()))
  end
  local dtype = check.is_float(weights) and weights:dtype() or "int64"
  return gb.zeros_like(classes, { dtype = dtype }):index_add_(values, weights:flatten())
end

---Adds a last axis of `size`, which is 1 at each value and 0 elsewhere.
---@param x gibbous.Tensor
---@param size? integer the largest value
---@param options? { size?: integer, dtype?: gibbous.Dtype }
---@return gibbous.Tensor
function plain.one_hot(x, size, options)
  options = check.options(options, "size, dtype")
  local given, count = values_and_size(x, either(size, options, "size"))
  return core.fused(function()
    local values, classes = classes_of(given, count)
    return values:reshape(x:shape()):unsqueeze(-1):eq(classes):to { dtype = options.dtype or "float32" }
  end)
end

---@param x gibbous.Tensor
---@param range any
---@return number low
---@return number high
local function histogram_range(x, range)
  if range ~= nil then
    if
      type(range) ~= "table"
      or #range ~= 2
      or check.finite(range[1], "range[1]") >= check.finite(range[2], "range[2]")
    then
      check.fail "range must be {low, high} with low < high"
    end
    return range[1], range[2]
  end
  if #x == 0 then
    return 0, 1
  end
  local low, high = x:min(), x:max()
  if not (-math.huge < low and high < math.huge) then
    return histogram_range(x[x:isfinite()])
  end
  return low - (low == high and 0.5 or 0), high + (low == high and 0.5 or 0)
end

---Counts in bins that include their lower edge; the last includes both. NaN and values outside are left out.
---@param x gibbous.Tensor
---@param bins? integer|gibbous.Tensor how many equal bins (10), or their ascending edges
---@param options? { bins?: integer|gibbous.Tensor, range?: number[] } the range of the finite values
---@return gibbous.Tensor
function plain.histogram(x, bins, options)
  options = check.options(options, "bins, range")
  local dtype = check.is_float(check.tensor(x, "x")) and x:dtype() or "float64"
  local values, edges = core.constant(x):to(dtype):flatten(), either(bins, options, "bins") or 10
  if not gb.is_tensor(edges) then
    local low, high = histogram_range(values, options.range)
    edges = gb.linspace(low, high, check.integer(edges, "bins", 1) + 1, { dtype = dtype, device = x:device() })
  elseif options.range ~= nil then
    check.fail "give either a range or the edges, not both"
  elseif #check.ndim(edges, "bins", 1) < 2 or not edges[{ { 2, -1 } }]:ge(edges[{ { 1, -2 } }]):all() then
    check.fail "the edges must be at least 2 ascending values"
  end
  ---@cast edges gibbous.Tensor
  if not core.may_join_one_kernel(values, #edges) then
    return core.routines.histogram(edges:dtype() == dtype and dtype or "float64", values, edges, #edges - 1)
  end
  local slots = gb.searchsorted(edges, values, { right = true }):sub_(values:eq(edges[{ { -1, -1 } }]))
  return plain.bincount(slots, #edges + 1)[{ { 2, -2 } }]
end

require("gibbous.support.publish").plain(plain)
