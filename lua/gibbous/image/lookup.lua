-- Reads images between their pixels. Coordinates here are float64 and count from 0. They have four axes, which
-- broadcast to count × height × width × 1.
local core = require "gibbous.core"
local gb = core.gb

local lookup = {}

---0, 1, … along axis 2 (down) or 3 (across).
---@param images gibbous.image.Batch
---@param axis integer
---@param length integer
---@return gibbous.Tensor
function lookup.ramp(images, axis, length)
  local shape = { 1, 1, 1, 1 }
  shape[axis] = length
  return core.positions(shape, images.pixels:device()):to "float64"
end

---The pixels at flat positions in each image, from 1.
---@param images gibbous.image.Batch
---@param positions gibbous.Tensor
---@return gibbous.Tensor
function lookup.pixels(images, positions)
  if images.pixels:size(2) == 0 or images.pixels:size(3) == 0 then
    core.expected(images.source, "image", "at least one pixel high and wide")
  end
  return core.gather(images.pixels:flatten(2, 3):unsqueeze(2), 3, positions, false):to(images.real)
end

---@param images gibbous.image.Batch
---@param coordinates gibbous.Tensor[] clamped to the image
---@param sizes integer[] of the spatial axes
---@return gibbous.Tensor
function lookup.linear(images, coordinates, sizes)
  local axes, stride = {}, 1
  for axis = #sizes, 1, -1 do
    local place = coordinates[axis]:clamp(0, sizes[axis] - 1)
    local below = place:floor()
    local weight = (place - below):to(images.real)
    axes[axis] = {
      before = below:to "int64" * stride,
      after = place:ceil():to "int64" * stride,
      weight = weight,
      rest = 1 - weight,
      exact = weight:eq(0), -- an infinite pixel must not meet a weight of 0
    }
    stride = stride * sizes[axis]
  end
  ---@param axis integer
  ---@param position gibbous.Tensor|integer
  ---@return gibbous.Tensor
  local function blend(axis, position)
    local a = axes[axis]
    if not a then
      return lookup.pixels(images, position --[[@as gibbous.Tensor]])
    end
    local before, after = blend(axis + 1, a.before + position), blend(axis + 1, a.after + position)
    return gb.where(a.exact, before, gb.axpby(before, after, a.rest, a.weight))
  end
  return blend(1, 1)
end

---@param images gibbous.image.Batch
---@param y gibbous.Tensor
---@param x gibbous.Tensor
---@return gibbous.Tensor
function lookup.bilinear(images, y, x)
  return lookup.linear(images, { y, x }, { images.pixels:size(2), images.pixels:size(3) })
end

---Half way between two pixels, it takes the first.
---@param images gibbous.image.Batch
---@param coordinates gibbous.Tensor[] clamped to the image
---@param sizes integer[]
---@return gibbous.Tensor
function lookup.nearest(images, coordinates, sizes)
  local position = gb.zeros_like(coordinates[1])
  for axis, size in ipairs(sizes) do
    position = position * size + (coordinates[axis]:clamp(0, size - 1) - 0.5):ceil()
  end
  return gb.where(position:isnan(), 0 / 0, lookup.pixels(images, position:to "int64" + 1))
end

return lookup
