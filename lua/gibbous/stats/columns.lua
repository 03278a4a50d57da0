-- The mean and the spread of each column, in float64.
--
-- A mean is kept as a *pivot* near the values, plus an offset. Subtracting one and then the other leaves a constant
-- exactly 0, and keeps the digits of values far from 0.
local core = require "gibbous.core"
local gb = core.gb

local EXACT_SUMS = 1 << 29 -- rows of one float32 value that float64 adds with no rounding

---@class gibbous.Columns
---@field count gibbous.Tensor|integer
---@field pivot gibbous.Tensor
---@field offset gibbous.Tensor
---@field variance gibbous.Tensor the mean squared deviation

local columns = {}

---@param X gibbous.Tensor with at least one row
---@return gibbous.Tensor
local function first_row(X)
  return gb.tensor(core.constant(X):select(1), { dtype = "float64" })
end

---@param X gibbous.Tensor
---@param pivot gibbous.Tensor
---@return gibbous.Tensor float64
local function less(X, pivot)
  return (pivot:ndim() == 0 and X:to "float64" or X) - pivot -- a tensor of no axes widens nothing
end

---float64 has digits enough to add up float32 values as they are, so their mean needs no offset.
---@param X gibbous.Tensor a matrix with at least one row
---@return gibbous.Tensor pivot
---@return gibbous.Tensor? offset
function columns.centre(X)
  local pivot = (X:dtype() ~= "float32" or #X > EXACT_SUMS) and first_row(X)
  local mean = core.fused(function()
    return (pivot and less(X, pivot) or X:to "float64"):mean(1)
  end)
  return pivot or mean, pivot and mean or nil
end

---@param X gibbous.Tensor
---@param pivot gibbous.Tensor
---@param offset? gibbous.Tensor
---@return gibbous.Tensor
function columns.deviations(X, pivot, offset)
  return offset and less(X, pivot) - offset or less(X, pivot)
end

---One pass over the rows.
---@param X gibbous.Tensor
---@return gibbous.Columns
local function of_all(X)
  local pivot = first_row(X)
  local shifted = less(X, pivot)
  return { count = #X, pivot = pivot, offset = shifted:mean(1), variance = shifted:var(1) }
end

---@param X gibbous.Tensor
---@return gibbous.Tensor count of the values that are not NaN
---@return gibbous.Tensor pivot their rounded mean
local function count_and_centre(X)
  local is_present = X:eq(X)
  local count = is_present:to("float64"):sum(1)
  return count, core.constant(gb.where(is_present, X, 0):to("float64"):sum(1) / count)
end

---The second of two passes, which it takes if any row may be missing.
---@param X gibbous.Tensor
---@param count gibbous.Tensor
---@param pivot gibbous.Tensor
---@return gibbous.Columns
local function of_present(X, count, pivot)
  local shifted = gb.where(X:isnan(), 0, less(X, pivot))
  local sums, squares = shifted:sum(1), shifted:sum_squares(1)
  local offset = sums / count
  return { count = count, pivot = pivot, offset = offset, variance = (squares - sums * offset):relu() / count }
end

---@param X gibbous.Tensor
---@param skip_nan? boolean or else NaN spreads to its whole column
---@return gibbous.Columns
function columns.of(X, skip_nan)
  -- On the CPU it pays to hope for no NaN. A GPU would lose more by waiting for the answer.
  if #X > 0 and (not skip_nan or X:device() == "cpu" and not core.is_recording()) then
    local all = core.fused(of_all, X)
    local total = skip_nan and core.constant(all.offset):sum() or 0
    if total == total then
      return all
    end
  end
  return core.fused(of_present, X, core.fused(count_and_centre, X))
end

return columns
