-- gb.select and gb.narrow: views whose position may be a tensor. Outside a scan that is read, which waits. Inside one
-- the view follows it on the device.
local check = require "gibbous.support.check"
local core = require "gibbous.core"
local gb = core.gb

local plain = {}

---@param x gibbous.Tensor
---@param first any
---@param length integer
---@param axis integer
---@param what string
---@return gibbous.Tensor
local function view_at(x, first, length, axis, what)
  local size = x:size(axis)
  if gb.is_tensor(first) then
    if first:numel() ~= 1 or first:dtype() == "bool" then
      core.expected(first, what, "a whole number, or a tensor that holds one")
    end
    if core.is_recording() then
      local index = check.indices(first:reshape {}, x):to "int64"
      local from_start = gb.where(index:lt(0) & index:ge(-size), index + size + 1, index)
      return core.narrow_at(x, axis, from_start, length)
    end
    first = first:item()
  end
  local index = check.integer(first, what)
  local from_start = index < 0 and index + size + 1 or index
  if from_start < 1 or from_start > size - length + 1 then
    check.fail("%s must be in 1..%d, or negative to count from the end, got %d", what, size - length + 1, index)
  end
  return core.narrow(x, axis, from_start, length)
end

---The slice at one position along an axis, without that axis.
---@param x gibbous.Tensor
---@param i integer|gibbous.Tensor
---@param axis? integer 1
---@return gibbous.Tensor
function plain.select(x, i, axis)
  axis = check.axis(axis or 1, check.tensor(x, "x"):ndim())
  if x:size(axis) == 0 then
    check.fail "cannot index an axis of size 0"
  end
  return view_at(x, i, 1, axis, "index"):squeeze(axis)
end

---`length` positions along an axis, from `first` on.
---@param x gibbous.Tensor
---@param first integer|gibbous.Tensor
---@param length integer
---@param axis? integer 1
---@return gibbous.Tensor
function plain.narrow(x, first, length, axis)
  axis = check.axis(axis or 1, check.tensor(x, "x"):ndim())
  return view_at(x, first, check.integer(length, "length", 0, x:size(axis)), axis, "first")
end

require("gibbous.support.publish").plain(plain)
