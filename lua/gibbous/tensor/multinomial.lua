-- Draws of indices, with chances in proportion to weights.
local check = require "gibbous.support.check"
local core = require "gibbous.core"
local shapes = require "gibbous.support.shapes"
local gb = core.gb

local KEEP = { keepdims = true }

---@param rows gibbous.Tensor
---@param needed integer positive weights
---@return gibbous.Tensor largest of each row
---@return gibbous.Tensor is_bad whether any row cannot be drawn from
local function inspect(rows, needed)
  local largest = rows:max(2, KEEP):to "float64"
  local is_usable = largest:gt(0) & largest:isfinite() & rows:min(2, KEEP):ge(0)
  if needed > 1 then
    is_usable = is_usable & (rows:to "float64" / largest):gt(0):sum(2, KEEP):ge(needed)
  end
  return largest, ~is_usable:all(KEEP)
end

---A binary search of each row, for all its targets at once.
---@param totals gibbous.Tensor [rows, classes], ascending, and ending above every target
---@param targets gibbous.Tensor [rows, count]
---@return gibbous.Tensor index of the first total above each
local function first_above(totals, targets)
  if #totals == 1 or not core.is_recording() then
    return core.routines.searchsorted("int64", #totals == 1 and totals[1] or totals, targets, targets, true)
  end
  local first, length = gb.ones_like(targets), totals:size(2)
  while length > 1 do -- the answer is among the `length` from `first` on
    local half = length // 2
    local middle <close> = first + (half - 1)
    local total <close> = core.gather(totals, 2, middle, false)
    local is_beyond <close> = total:le(targets)
    first:add_(half, { mask = is_beyond })
    length = length - half
  end
  return first
end

---The shares become whole numbers, whose running sums are exact: the same on every device, and level at a weight of 0.
---@param shares gibbous.Tensor
---@param count integer
---@return gibbous.Tensor
local function with_replacement(shares, count)
  local bits = 62 - math.ceil(math.log(shares:size(2), 2))
  local totals = (shares * 2.0 ^ bits):to("int64"):cumsum(2)
  local all = core.narrow(totals, 2, totals:size(2), 1)
  local uniform = gb.rand({ #shares, count }, { dtype = "float64", device = shares:device() })
  return first_above(totals, (uniform * all):to("int64"):minimum(all - 1))
end

---A race, in which each class takes an exponential time with its weight as the rate. The order of arrival is that of
---drawing one after another (Efraimidis and Spirakis, 2006).
---@param shares gibbous.Tensor
---@param count integer
---@return gibbous.Tensor
local function without_replacement(shares, count)
  local speeds = gb.where(shares:gt(0), shares / gb.rand_like(shares):neg_log(), -1)
  return (select(2, speeds:topk(count, 2)))
end

local fused = {}

---@param weights gibbous.Tensor
---@param count? integer 1
---@param options? { replacement?: boolean }
---@return gibbous.Tensor
function fused.multinomial(weights, count, options)
  local replacement = check.flag(check.options(options, "replacement").replacement, "replacement")
  local shape = check.ndim(weights, "weights", 1, true):shape()
  local classes = shape[#shape]
  count = check.integer(count or 1, "count", 0)
  if classes == 0 then
    check.fail("weights must have at least 1 class on the last axis, got shape %s", check.describe(shape))
  elseif count > classes and not replacement then
    check.fail("count must be at most the %d classes, unless replacement = true, got %d", classes, count)
  end
  local result = shapes.splice(shape, #shape, #shape, { count })
  if count == 0 or weights:numel() == 0 then
    return gb.zeros(result, { dtype = "int64", device = weights:device() })
  end
  local rows, needed = core.constant(weights):reshape(-1, classes), replacement and 1 or count
  local largest, is_bad = inspect(rows, needed)
  local positive = needed > 1 and ("%d positive ones"):format(needed) or "a positive one"
  check.refuse_if(is_bad, ("weights must be finite and not negative, with %s in each row"):format(positive))
  local shares = rows:to "float64" / largest -- so that no sum of them overflows
  return ((replacement or count == 1) and with_replacement or without_replacement)(shares, count):reshape(result)
end

require("gibbous.support.publish").fused(fused)
