-- Splitting and reordering tensors.
local check = require "gibbous.support.check"
local core = require "gibbous.core"
local publish = require "gibbous.support.publish"
local shapes = require "gibbous.support.shapes"
local gb = core.gb

local plain, fused = {}, {}

---Views of `size` positions each along an axis; the last may be shorter.
---@param x gibbous.Tensor
---@param size integer
---@param axis? integer 1
---@return gibbous.Tensor[]
function plain.split(x, size, axis)
  local length, pieces = check.tensor(x, "x"):size(axis or 1), {}
  size = check.integer(size, "size", 1)
  if length // size >= 1 << 30 then
    check.fail("can make fewer than 2^30 pieces, got a size of %d for a length of %d", size, length)
  end
  for first = 1, length, size do
    pieces[#pieces + 1] = core.narrow(x, axis or 1, first, math.min(size, length - first + 1))
  end
  return pieces
end

---Iterates over i and x[i].
---@param x gibbous.Tensor
---@return fun(): integer?, any
function plain.rows(x)
  local i, count = 0, #check.ndim(x, "x", 1, true)
  return function()
    i = i + 1
    if i <= count then
      return i, x[i]
    end
  end
end

---@param x gibbous.Tensor
---@param axes? gibbous.Axes all
---@return gibbous.Tensor
function plain.flip(x, axes)
  for _, axis in ipairs((shapes.partition(axes, check.tensor(x, "x"):ndim()))) do
    x = core.narrow(x, axis, x:size(axis), x:size(axis), -1)
  end
  return x:clone()
end

---Moves elements `shift` places toward the end, and those that fall off to the start.
---@param x gibbous.Tensor
---@param shift integer
---@param axis? integer by default, along the flattened tensor
---@return gibbous.Tensor
function plain.roll(x, shift, axis)
  if axis == nil then
    return plain.roll(check.tensor(x, "x"):flatten(), shift, 1):reshape(x:shape())
  end
  local size = check.tensor(x, "x"):size(axis)
  shift = check.integer(shift, "shift") % math.max(size, 1)
  if x:device() == "cpu" or core.may_need_gradient(x) then
    return core.roll(x, shift, axis)
  end
  return core.fused(core.roll, x, shift, axis) -- one kernel, and not two copies of part of each row
end

---@param x gibbous.Tensor
---@param offset? integer
---@param keeps fun(diagonal: gibbous.Tensor, offset: integer): gibbous.Tensor
---@return gibbous.Tensor
local function triangle(x, offset, keeps)
  local shape, device = check.ndim(x, "x", 2, true):shape(), x:device()
  local diagonal = core.positions(shape, device, -1) - core.positions(shape, device, -2)
  return gb.where(keeps(diagonal, check.integer(offset or 0, "offset")), x, false)
end

---Zeroes what lies above a diagonal of the last two axes.
---@param x gibbous.Tensor
---@param offset? integer 0 is the main diagonal, and 1 the one above
---@return gibbous.Tensor
function fused.tril(x, offset)
  return triangle(x, offset, gb.le)
end

---Zeroes what lies below a diagonal of the last two axes.
---@param x gibbous.Tensor
---@param offset? integer
---@return gibbous.Tensor
function fused.triu(x, offset)
  return triangle(x, offset, gb.ge)
end

publish.plain(plain)
publish.fused(fused)
