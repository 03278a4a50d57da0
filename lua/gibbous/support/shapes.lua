-- Arithmetic on shapes and lists of axes.
local core = require "gibbous.core"

local shapes = {}

---@param shape integer[]
---@param first integer
---@param last integer
---@return integer
function shapes.product(shape, first, last)
  local product = 1
  for i = first, last do
    product = product * shape[i]
  end
  return product
end

---`shape` with its axes `first` to `last` replaced by `sizes`.
---@param shape integer[]
---@param first integer
---@param last integer
---@param sizes integer[]
---@return integer[]
function shapes.splice(shape, first, last, sizes)
  local result = table.move(shape, 1, first - 1, 1, {})
  table.move(sizes, 1, #sizes, first, result)
  return table.move(shape, last + 1, #shape, #result + 1, result)
end

---The shape as the elements before, along and after an axis.
---@param shape integer[]
---@param axis integer
---@return integer[]
function shapes.around(shape, axis)
  return { shapes.product(shape, 1, axis - 1), shape[axis], shapes.product(shape, axis + 1, #shape) }
end

---The shape of a vector that broadcasts along one axis.
---@param ndim integer
---@param axis integer
---@param length integer
---@return integer[]
function shapes.along(ndim, axis, length)
  local shape = {}
  for i = 1, ndim do
    shape[i] = i == axis and length or 1
  end
  return shape
end

---The axes that a caller chose (all, for nil) and the others, both ascending.
---@param axes? gibbous.Axes
---@param ndim integer
---@return integer[] chosen
---@return integer[] others
function shapes.partition(axes, ndim)
  local bits, chosen, others = axes == nil and -1 or core.axes(axes, ndim), {}, {}
  for axis = 1, ndim do
    table.insert(bits >> (axis - 1) & 1 == 1 and chosen or others, axis)
  end
  return chosen, others
end

return shapes
