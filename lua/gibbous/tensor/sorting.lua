-- Sorting, and what follows from it. Sorts are stable, and NaN is the largest value.
local check = require "gibbous.support.check"
local core = require "gibbous.core"
local shapes = require "gibbous.support.shapes"
local gb = core.gb

local plain = {}

---@param x gibbous.Tensor
---@param axis? integer the last
---@param options? { descending?: boolean }
---@return gibbous.Tensor
function plain.argsort(x, axis, options)
  local descending = check.flag(check.options(options, "descending").descending, "descending")
  local rows = check.tensor(x, "x"):transpose(axis or -1, -1)
  local shape = rows:shape()
  rows = rows:reshape(shapes.product(shape, 1, #shape - 1), shape[#shape])
  local order = core.routines.argsort(rows:dtype(), rows, rows, descending)
  return order:reshape(shape):transpose(axis or -1, -1)
end

---@param x gibbous.Tensor
---@param axis? integer the last
---@param options? { descending?: boolean }
---@return gibbous.Tensor
function plain.sort(x, axis, options)
  return core.gather(x, axis or -1, plain.argsort(x, axis, options), false)
end

---The k largest, from the largest down.
---@param x gibbous.Tensor
---@param k integer
---@param axis? integer the last
---@param options? { largest?: boolean } false for the k smallest, from the smallest up
---@return gibbous.Tensor values
---@return gibbous.Tensor indices
function plain.topk(x, k, axis, options)
  local largest = check.flag(check.options(options, "largest").largest, "largest", true)
  axis = axis or -1
  k = check.integer(k, "k", 0, check.tensor(x, "x"):size(axis))
  local indices = core.narrow(plain.argsort(x, axis, { descending = largest }), axis, 1, k):clone()
  return core.gather(x, axis, indices, false), indices
end

---The distinct values, ascending, with at most one NaN. Waits.
---@param x gibbous.Tensor
---@return gibbous.Tensor
function plain.unique(x)
  local sorted = plain.sort(check.tensor(x, "x"):flatten())
  if #sorted < 2 then
    return sorted
  end
  local before, first = sorted[{ { 1, -2 } }], gb.ones_like(sorted, { dtype = "bool" })
  first[{ { 2, -1 } }] = sorted[{ { 2, -1 } }]:ne(before) & ~before:isnan()
  return sorted[first]
end

---The index, from 1 to #sorted + 1, at which each value would keep `sorted` in order.
---@param sorted gibbous.Tensor
---@param values gibbous.Tensor|number
---@param options? { right?: boolean } go after equal elements, not before them
---@return gibbous.Tensor|integer
function plain.searchsorted(sorted, values, options)
  local right = check.flag(check.options(options, "right").right, "right")
  check.ndim(sorted, "sorted", 1)
  if type(values) ~= "number" then
    local dtype = check.tensor(values, "values"):dtype()
    if dtype ~= sorted:dtype() then
      dtype = (check.is_float(sorted) or check.is_float(values)) and "float64" or "int64"
    end
    return core.routines.searchsorted(dtype, sorted, values, values, right)
  end
  local dtype = check.is_float(sorted) and sorted:dtype()
    or math.type(values) == "integer" and "int64"
    or "float64"
  local one = gb.full({}, values, { dtype = dtype, device = sorted:device() })
  local position = plain.searchsorted(sorted, one, options) --[[@as gibbous.Tensor]]
  return position:item()
end

require("gibbous.support.publish").plain(plain)
