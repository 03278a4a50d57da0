-- Random shapes, values and layouts. An operand is an expression over the inputs of the case being built.
local numel = require("spec.support.array").numel
local h = require "spec.support.helpers"

local random, INF, NAN = math.random, h.INF, h.NAN
local operands = {}

local function pick(list)
  return list[random(#list)]
end

local function chance(share)
  return random() < share
end

local function call(name, ...)
  return { call = name, args = table.pack(...) }
end

local function shuffled(count)
  local order = {}
  for i = 1, count do
    table.insert(order, random(i), i)
  end
  return order
end

operands.pick, operands.chance, operands.call, operands.shuffled = pick, chance, call, shuffled

function operands.dtype()
  return pick { "float32", "float32", "float32", "float64", "float64", "int64", "int32", "uint8", "bool" }
end

function operands.float_dtype()
  return pick { "float32", "float64" }
end

-- These are past the sizes at which threads, split reductions and long sorts begin.
local LARGE = { { 70001 }, { 300, 260 }, { 4, 20000 }, { 20000, 3 }, { 40, 33, 65 }, { 2100, 36 } }
-- The GPU reads a transposed input in tiles if both axes have at least 16 elements.
local TILED = { { 16, 16 }, { 33, 20 }, { 36, 65 }, { 17, 2, 40 } }

function operands.shape(least_axes, small)
  least_axes = least_axes or 0
  local large = pick(LARGE)
  if not small and #large >= least_axes and chance(0.012) then
    return { table.unpack(large) }
  elseif not small and chance(0.08) then
    return { table.unpack(pick(TILED)) }
  elseif not small and chance(0.03) then
    return h.list(random(5, 7), function()
      return random(3)
    end)
  end
  local shape = h.list(math.max(least_axes, pick { 0, 1, 1, 2, 2, 2, 2, 3, 3, 4 }), function()
    return chance(0.03) and 0 or pick { 1, 2, 3, 4, 4, 5, 8 }
  end)
  if not small and #shape > 0 and #shape < 4 and chance(0.2) then
    shape[random(#shape)] = pick { 31, 32, 33, 64, 130, 513, 1028 }
  end
  return shape
end

-- A shape that broadcasts to this one.
function operands.narrower(shape)
  if chance(0.5) then
    return shape
  end
  local dropped = random(0, #shape)
  return h.list(#shape - dropped, function(i)
    return chance(0.3) and 1 or shape[dropped + i]
  end)
end

-- An axis, as often counted from the end, and the same counted from the start.
function operands.axis(ndim)
  local axis = random(ndim)
  return pick { axis, axis - ndim - 1 }, axis
end

local SPECIAL = {
  float32 = { NAN, INF, -INF, -0.0, 0.0, 2 ^ -149, -2 ^ -130, 2 ^ -126 },
  float64 = { NAN, INF, -INF, -0.0, 0.0, 2 ^ -1074, -2 ^ -1030, 2 ^ -1022 },
  int64 = { math.mininteger, math.maxinteger, (1 << 53) + 1, 1 << 53, -(1 << 31) - 1, 1 << 32, -1, 0 },
  int32 = { -(1 << 31), (1 << 31) - 1, (1 << 24) + 1, 1 << 24, 46341, 256, -1, 0 },
  uint8 = { 0, 127, 128, 254, 255 },
}
local EXTREME = {
  float32 = {
    3.4028234663852886e38,
    -3.4028234663852886e38,
    3e19,
    1e-30,
    2 ^ 31,
    -2 ^ 31,
    2 ^ 63,
    255.5,
    88.5,
    -104.0,
    0.1,
  },
  float64 = { 1.7976931348623157e308, -1e308, 1e160, 1e-200, 2 ^ 31 - 0.5, -2 ^ 63, 2 ^ 63, 709.5, -745.0, 0.1 },
}

local function ordinary(dtype, ties)
  if dtype == "bool" then
    return chance(0.5)
  elseif not EXTREME[dtype] then
    return random(dtype == "uint8" and 0 or -3, ties and 3 or 40)
  end
  return ties and random(-4, 4) / 2 or random() * 8 - 4
end

-- Returns a source of elements. "tame" leaves out the floats whose sums overflow in one order and not in another,
-- and "ordinary" all special values.
function operands.values(dtype, kind, count)
  local ties, share = chance(0.4), pick { 0, 0, 2 / (count + 2), 0.3 }
  share = (dtype == "bool" or kind == "ordinary") and 0 or share
  local extreme, constant = kind ~= "tame" and EXTREME[dtype], chance(0.05)
  local function draw()
    if chance(share) then
      return pick(extreme and chance(0.5) and extreme or SPECIAL[dtype])
    end
    return ordinary(dtype, ties)
  end
  local first = draw()
  return constant and function()
    return first
  end or draw
end

function operands.number(kind, dtype)
  return operands.values(dtype or pick { "float32", "float64", "int32", "int64", "uint8" }, kind, 4)()
end

-- The inputs of the case being built.
operands.inputs = {}

-- `values` is a function that gives each element, or a kind for operands.values.
local function input(shape, dtype, values)
  local name, count = string.char(("a"):byte() + #operands.inputs), numel(shape)
  values = type(values) == "function" and values or operands.values(dtype, values, count)
  table.insert(operands.inputs, { name = name, shape = shape, dtype = dtype, values = h.list(count, values) })
  return { name = name }
end

local function transposed(shape, make)
  local order, stored = shuffled(#shape), {}
  for axis, from in ipairs(order) do
    stored[from] = shape[axis]
  end
  return call("permute", make(stored), order)
end

-- A range of `count` positions from `low` up, or down to it.
local function range(low, count, step)
  local high = low + (count - 1) * math.abs(step)
  return count == 0 and { 2, 1 } or step > 0 and { low, high, step } or { high, low, step }
end

local function sliced(shape, make)
  local stored, key = {}, {}
  for axis, size in ipairs(shape) do
    local step, before = pick { 1, 1, 1, -1, 2, -2 }, pick { 0, 0, 1, 4 }
    before = #shape > 4 and 0 or before
    stored[axis], key[axis] = before + size * math.abs(step), range(before + 1, size, step)
  end
  return call("slice", make(stored), table.unpack(key))
end

-- A view that can be written to: contiguous, or any of transposed, offset, stepped and reversed.
function operands.target(shape, dtype, values)
  local function plain(stored)
    return input(stored, dtype, values)
  end
  local function maybe_sliced(stored)
    return #stored > 0 and chance(0.35) and sliced(stored, plain) or plain(stored)
  end
  return #shape > 1 and chance(0.35) and transposed(shape, maybe_sliced) or maybe_sliced(shape)
end

-- The same, or broadcast, or a temporary, which a fused call need not store.
function operands.tensor(shape, dtype, values)
  if #shape > 0 and chance(0.12) then
    return call("expand", operands.target(operands.narrower(shape), dtype, values), shape)
  elseif chance(0.12) then
    local function temporary(stored)
      return call("clone", operands.target(stored, dtype, values))
    end
    return #shape > 1 and chance(0.4) and transposed(shape, temporary) or temporary(shape)
  end
  return operands.target(shape, dtype, values)
end

-- Returns a function from a shape of up to `count` elements to a view. All the views share one input.
function operands.overlapping(count, dtype, values)
  local shared = input({ 2 * count + 4 }, dtype, values)
  return function(shape)
    local function view(stored)
      local run = range(pick { 1, 1, 2, 5 }, numel(stored), pick { 1, 1, 1, -1, 2 })
      return call("reshape", call("slice", shared, run), stored)
    end
    return #shape > 1 and chance(0.4) and transposed(shape, view) or view(shape)
  end
end

-- Indices into an axis of `size`, which must not be 0.
function operands.indices(shape, size, positive)
  return operands.tensor(shape, pick { "int64", "int64", "int32" }, function()
    return random(size) * (not positive and chance(0.2) and -1 or 1)
  end)
end

return operands
