-- Making a tensor larger: by repeating it, or by adding borders.
local check = require "gibbous.support.check"
local core = require "gibbous.core"
local shapes = require "gibbous.support.shapes"
local window = require "gibbous.tensor.window"
local gb = core.gb

local MOST_AXES = 8
local LARGEST = 1 << 56 -- elements in a tensor
local MODES = { "constant", "edge", "reflect", "symmetric", "wrap" }
local SMALL = 1 << 15 -- elements; up to here, filling them all costs less than a call for each border

local plain = {}

---One axis at a time, for a tensor with too many to be copied at once.
---@param x gibbous.Tensor with elements
---@param result integer[] the shape to reach
---@return gibbous.Tensor
local function tile_by_axis(x, result)
  local shape = shapes.splice(shapes.along(#result, 1, 1), #result - x:ndim() + 1, #result, x:shape())
  for axis, size in ipairs(result) do
    local lines = x:reshape(shapes.product(shape, 1, axis - 1), 1, -1)
    x = lines:expand(#lines, size // shape[axis], lines:size(3))
    shape[axis] = size
  end
  return x:clone():reshape(result)
end

---Copies a view in which each axis has a new one in front, which repeats it: with reps {4, 5}, a 2 × 3 is seen as
---4 × 2 × 5 × 3.
---@param x gibbous.Tensor
---@param reps integer|integer[] for the last axes
---@return gibbous.Tensor
function plain.tile(x, reps)
  local shape = check.tensor(x, "x"):shape()
  local repeats = type(reps) == "table" and #reps > 0 and reps or { check.integer(reps, "reps") }
  local ndim = math.max(#shape, #repeats)
  if ndim > MOST_AXES then
    check.fail("reps must have at most %d counts, got %d", MOST_AXES, ndim)
  end
  local source, seen, result, total = {}, {}, {}, 1.0
  for axis = 1, ndim do
    local size, place = shape[axis - ndim + #shape] or 1, axis - ndim + #repeats
    local count = place < 1 and 1 or check.integer(repeats[place], "reps", 0)
    if 1.0 * size * count > LARGEST then
      check.fail("the result must have at most 2^56 elements, got %d times %d", count, size)
    elseif count ~= 1 then
      source[#source + 1], seen[#seen + 1] = 1, count
    end
    source[#source + 1], seen[#seen + 1] = size, size
    result[axis] = size * count
    total = total * result[axis]
  end
  if total == 0 then
    return gb.zeros(result, { dtype = x:dtype(), device = x:device() })
  elseif #seen > MOST_AXES then
    return tile_by_axis(x, result)
  end
  return x:reshape(source):expand(seen):clone():reshape(result)
end

---@param value any a width for both ends, or {before, after}
---@return integer[]
local function check_pair(value)
  if type(value) == "table" and #value ~= 2 then
    core.expected(value, "widths", "a number, {before, after}, or a list of such pairs")
  end
  local pair = type(value) == "table" and value or { value, value }
  return { check.integer(pair[1], "a width", 0, LARGEST), check.integer(pair[2], "a width", 0, LARGEST) }
end

---@param widths any
---@param axes any those to pad; nil for all
---@param ndim integer
---@return integer[][] pairs {before, after} for every axis
local function check_widths(widths, axes, ndim)
  local chosen = shapes.partition(axes, ndim)
  for i, axis in ipairs(type(axes) == "table" and axes or {}) do
    chosen[i] = check.axis(axis, ndim) -- in the caller's order
  end
  local is_list = type(widths) == "table" and type(widths[1]) == "table"
  if is_list and #widths ~= #chosen and #widths ~= 1 then
    check.fail("widths must have a pair for each of the %d axes, got %d", #chosen, #widths)
  end
  local shared = (not is_list or #widths == 1) and check_pair(is_list and widths[1] or widths)
  local by_axis = {}
  for axis = 1, ndim do
    by_axis[axis] = { 0, 0 }
  end
  for i, axis in ipairs(chosen) do
    by_axis[axis] = shared or check_pair(widths[i])
  end
  return by_axis
end

---Fills what follows the first `size` positions along an axis. For a, b, c that is:
---  edge       c c c c c     reflect  b a b c b
---  symmetric  c b a a b     wrap     a b c a b
---@param line gibbous.Tensor
---@param axis integer
---@param size integer
---@param mode string
---@param constant any
local function continue(line, axis, size, mode, constant)
  local length = line:size(axis)
  if mode == "constant" or mode == "edge" or size == 1 then
    local value = mode == "constant" and constant or core.narrow(line, axis, size, 1)
    core.narrow(line, axis, size + 1, length - size):copy_(value)
    return
  end
  local mirrored = mode == "reflect" and size - 1 or mode == "symmetric" and size or 0
  local period = mode == "wrap" and size or 2 * mirrored
  local filled = math.min(size + mirrored, length)
  if filled > size then
    core.narrow(line, axis, size + 1, filled - size):copy_(core.narrow(line, axis, mirrored, filled - size, -1))
  end
  while filled < length do
    local whole_periods = filled - filled % period
    local count = math.min(whole_periods, length - filled)
    core.narrow(line, axis, filled + 1, count):copy_(core.narrow(line, axis, filled - whole_periods + 1, count))
    filled = filled + count
  end
end

---@param x gibbous.Tensor
---@param shape integer[] of the result
---@param by_axis integer[][]
---@param mode string
---@param constant any
---@return gibbous.Tensor
local function pad_by_copies(x, shape, by_axis, mode, constant)
  local sizes = x:shape()
  -- parts[k] is the result without its borders on the first k axes.
  local parts = { [0] = gb.empty(shape, { dtype = x:dtype(), device = x:device() }) }
  for axis, size in ipairs(sizes) do
    parts[axis] = core.narrow(parts[axis - 1], axis, by_axis[axis][1] + 1, size)
  end
  if mode == "constant" and parts[0]:numel() <= SMALL then
    parts[0]:copy_(constant)
    parts[#sizes]:copy_(x)
    return parts[0]
  end
  parts[#sizes]:copy_(x)
  for axis = #sizes, 1, -1 do
    local part, size, before, after = parts[axis - 1], sizes[axis], table.unpack(by_axis[axis])
    if after > 0 then
      continue(core.narrow(part, axis, before + 1, size + after), axis, size, mode, constant)
    end
    if before > 0 then -- the same, seen backwards
      continue(core.narrow(part, axis, before + size, before + size, -1), axis, size, mode, constant)
    end
  end
  return parts[0]
end

---@param x gibbous.Tensor
---@param mode any
---@param options table
---@return string mode
---@return number|gibbous.Tensor constant
local function check_mode(x, mode, options)
  if mode and options.mode then
    check.fail "give mode either as an argument or as an option, not both"
  end
  mode = check.choice(mode or options.mode, "mode", MODES)
  local constant = options.constant_values
  if constant ~= nil and mode ~= "constant" then
    check.fail('constant_values needs the mode "constant", got "%s"', mode)
  elseif type(constant) == "boolean" or constant == nil then
    return mode, constant and 1 or 0
  elseif gb.is_tensor(constant) then
    check.together(x, check.ndim(constant, "constant_values", 0))
  elseif type(constant) ~= "number" then
    core.expected(constant, "constant_values", "a number, or a tensor of no axes")
  elseif not check.is_float(x) and not (constant % 1 == 0 and check.holds(x:dtype(), constant, constant)) then
    core.expected(constant, "constant_values", "a value that " .. x:dtype() .. " can hold")
  end
  return mode, constant
end

---@param x gibbous.Tensor
---@param widths integer|integer[]|integer[][]
---@param mode? string
---@param options? gibbous.PadOptions
---@return gibbous.Tensor
function plain.pad(x, widths, mode, options)
  options = check.options(options, "mode, constant_values, axis")
  local sizes = check.tensor(x, "x"):shape()
  local by_axis = check_widths(widths, options.axis, #sizes)
  local constant
  mode, constant = check_mode(x, mode, options)
  local shape, befores = {}, {}
  for axis, size in ipairs(sizes) do
    befores[axis] = by_axis[axis][1]
    shape[axis] = befores[axis] + size + by_axis[axis][2]
    if size == 0 and shape[axis] > 0 and mode ~= "constant" then
      check.fail('only the mode "constant" can pad axis %d, which is empty, got "%s"', axis, mode)
    end
  end
  return window(x, shape, befores, mode, constant) or pad_by_copies(x, shape, by_axis, mode, constant)
end

require("gibbous.support.publish").plain(plain)
