-- Cutting, joining and reordering tensors.
local check = require "gibbous.support.check"
local core = require "gibbous.core"
local publish = require "gibbous.support.publish"
local shapes = require "gibbous.support.shapes"
local gb = core.gb

local plain, fused = {}, {}

---Merges the axes `first` to `last`, by default all of them.
---@param x gibbous.Tensor
---@param first? integer
---@param last? integer
---@return gibbous.Tensor
function plain.flatten(x, first, last)
  local shape = check.tensor(x, "x"):shape()
  if first == nil and last == nil then
    return x:reshape(x:numel())
  end
  first, last = check.axis(first or 1, #shape), check.axis(last or -1, #shape)
  if first > last then
    check.fail("the first axis must not come after the last, got %d and %d", first, last)
  end
  return x:reshape(shapes.splice(shape, first, last, { shapes.product(shape, first, last) }))
end

---As x[{ ... }] with numbers and ranges, but a view even when no axis is left.
---@param x gibbous.Tensor
---@param ... integer|integer[]
---@return gibbous.Tensor
function plain.slice(x, ...)
  local key = { ... }
  for i = 1, select("#", ...) do
    if type(key[i]) ~= "number" and type(key[i]) ~= "table" then
      core.expected(key[i], "an index", "a whole number or a range {first, last, step}")
    end
  end
  if #key < check.tensor(x, "x"):ndim() then
    return x[key]
  end
  key[#key + 1] = {}
  return x:unsqueeze(-1)[key]:squeeze(-1)
end

---A view of `rows` × `columns` elements of a matrix, from the given row and column.
---@param x gibbous.Tensor
---@param row integer
---@param rows integer
---@param column integer
---@param columns integer
---@return gibbous.Tensor
function plain.block(x, row, rows, column, columns)
  check.ndim(x, "x", 2)
  for axis, part in ipairs { { "row", row, rows }, { "column", column, columns } } do
    local first, count, size =
      check.integer(part[2], part[1]), check.integer(part[3], part[1] .. "s", 0), x:size(axis)
    first = first < 0 and first + size + 1 or first
    if first < 1 or count > size - first + 1 then
      check.fail(
        "the block must lie inside shape %s, got %d %ss from %d",
        check.describe(x:shape()),
        count,
        part[1],
        part[2]
      )
    end
    x = core.narrow(x, axis, first, count)
  end
  return x
end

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

---@param list any
---@return gibbous.Tensor[]
local function check_list(list)
  if type(list) ~= "table" or #list == 0 then
    core.expected(list, "list", "a list of at least one tensor")
  end
  for i = 1, #list do
    check.together(list[1], check.tensor(list[i], ("list[%d]"):format(i)))
  end
  return list
end

---@param shape integer[]
---@param other integer[]
---@param axis integer
---@return boolean
local function matches_off_axis(shape, other, axis)
  for i, size in ipairs(shape) do
    if i ~= axis and size ~= other[i] then
      return false
    end
  end
  return #shape == #other
end

---Joins tensors along an axis they have.
---@param list gibbous.Tensor[]
---@param axis? integer 1
---@return gibbous.Tensor
function plain.cat(list, axis)
  local shape, dtype = check_list(list)[1]:shape(), "bool"
  axis = check.axis(axis or 1, #shape)
  local total = 0
  for i, part in ipairs(list) do
    if not matches_off_axis(part:shape(), shape, axis) then
      check.fail(
        "shapes must match off axis %d, got %s in list[1] and %s in list[%d]",
        axis,
        check.describe(shape),
        check.describe(part:shape()),
        i
      )
    end
    total = total + part:size(axis)
    if core.dtypes[part:dtype()].rank > core.dtypes[dtype].rank then
      dtype = part:dtype()
    end
  end
  local joined = core.join_by_index(list, axis, dtype)
  if joined then
    return joined
  end
  shape[axis] = total
  joined = gb.empty(shape, { dtype = dtype, device = list[1]:device() })
  local first = 1
  for _, part in ipairs(list) do
    core.narrow(joined, axis, first, part:size(axis)):copy_(part)
    first = first + part:size(axis)
  end
  return joined
end

---Joins tensors of one shape along a new axis.
---@param list gibbous.Tensor[]
---@param axis? integer 1
---@return gibbous.Tensor
function plain.stack(list, axis)
  local parts = {}
  for i, part in ipairs(check_list(list)) do
    if not part:same_shape(list[1]) then
      check.fail(
        "shapes must match, got %s in list[1] and %s in list[%d]",
        check.describe(list[1]:shape()),
        check.describe(part:shape()),
        i
      )
    end
    parts[i] = part:unsqueeze(axis or 1)
  end
  return plain.cat(parts, axis)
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
  return core.roll(x, check.integer(shift, "shift") % math.max(size, 1), axis)
end

---@param x gibbous.Tensor
---@param offset? integer
---@param keeps fun(diagonal: gibbous.Tensor, offset: integer): gibbous.Tensor
---@return gibbous.Tensor
local function triangle(x, offset, keeps)
  local rows, columns, device = check.ndim(x, "x", 2, true):size(-2), x:size(-1), x:device()
  local diagonal = core.positions({ columns }, device) - core.positions({ rows, 1 }, device)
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
