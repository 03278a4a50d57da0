-- Values to put in an argument's place. Each list has {description, value} pairs.
local gb = require "gibbous"

local spoiled = {}

local function freed(x)
  x:free()
  return x
end

local function cyclic(key)
  local t = {}
  t[key] = t
  return t
end

local function nested(depth)
  local t = { 1 }
  for _ = 2, depth do
    t = { t }
  end
  return t
end

local function view_of_freed()
  local x = gb.ones(2, 3)
  local view = x[1]
  return view, freed(x)
end

local function freed_model()
  return freed(gb.knn.new():fit(gb.eye(5)))
end

-- Of every kind of Lua value. Strings name nothing outside the current folder.
function spoiled.values()
  return {
    { "nil" },
    { "false", false },
    { "true", true },
    { '"text"', "text" },
    { '"2"', "2" },
    { '""', "" },
    { "a string with a zero byte", "a\0b" },
    { "a format", "%s%n[(" },
    { "a long string", ("x"):rep(5000) },
    { "0", 0 },
    { "-1", -1 },
    { "-7", -7 },
    { "1.5", 1.5 },
    { "1e-320", 1e-320 },
    { "NaN", 0 / 0 },
    { "inf", math.huge },
    { "-inf", -math.huge },
    { "2^31", 1 << 31, huge = true },
    { "2^32 + 1", (1 << 32) + 1, huge = true },
    { "2^62", 1 << 62, huge = true },
    { "1e300", 1e300 },
    { "maxinteger", math.maxinteger, huge = true },
    { "mininteger", math.mininteger },
    { "{}", {} },
    { '{"text"}', { "text" } },
    { "{NaN, NaN}", { 0 / 0, 0 / 0 } },
    { "{-7, -7}", { -7, -7 } },
    { "{2^32, 2^32}", { 1 << 32, 1 << 32 } },
    { "{mininteger, maxinteger}", { math.mininteger, math.maxinteger } },
    { "a ragged table", { { 1, 2 }, { 3 }, 4 } },
    { "a list with a hole", { 1, nil, 2 } },
    { "a cyclic list", cyclic(1) },
    { "a cyclic record", cyclic "self" },
    { "a deep table", nested(300) },
    { "a function", function() end },
    { "a coroutine", coroutine.create(print) },
    { "a file", io.stdin },
    { "a light userdata", debug.upvalueid(freed_model, 1) },
    { "a freed tensor", freed(gb.ones(2, 3)) },
    { "a view of a freed tensor", (view_of_freed()) },
    { "a freed view", freed(gb.ones(2, 3)[1]) },
    { "a list of freed tensors", { freed(gb.ones(3)), freed(gb.ones(3)) } },
    { "a freed model", freed_model() },
  }
end

local function reshaped(x, change)
  local shape = x:shape()
  change(shape)
  return gb.ones(shape, { dtype = x:dtype() })
end

local function with_size(axis, size)
  return function(x)
    return reshaped(x, function(shape)
      local at = math.max(axis > 0 and axis or #shape, 1)
      shape[at] = size or (shape[at] or 1) + 1
    end)
  end
end

local function with_shape(...)
  local shape = { ... }
  return function(x)
    return gb.ones(shape, { dtype = x:dtype() })
  end
end

local function with_dtype(dtype)
  return function(x)
    return x:to(dtype):clone()
  end
end

local function filled_with(value)
  return function(x)
    return gb.full(x:shape(), value, { dtype = x:dtype() == "float64" and "float64" or "float32" })
  end
end

-- Functions from a tensor to one that differs in one way. Those that `compile` would need new kernels on a GPU.
spoiled.tensors = {
  { "no axes", with_shape(), compiles = true },
  { "1 axis", with_shape(3), compiles = true },
  { "2 axes", with_shape(2, 3), compiles = true },
  { "3 axes", with_shape(3, 2, 2), compiles = true },
  { "8 axes", with_shape(1, 1, 2, 1, 1, 2, 1, 1), compiles = true },
  { "an empty first axis", with_size(1, 0) },
  { "an empty last axis", with_size(-1, 0) },
  { "a first axis of 1", with_size(1, 1), compiles = true },
  { "a last axis of 1", with_size(-1, 1), compiles = true },
  { "a longer first axis", with_size(1) },
  { "a longer last axis", with_size(-1) },
  { "shape 0 x 2^40", with_shape(0, 1 << 40) },
  { "shape 2^40 x 0", with_shape(1 << 40, 0) },
  { "type bool", with_dtype "bool", compiles = true },
  { "type uint8", with_dtype "uint8", compiles = true },
  { "type int64", with_dtype "int64", compiles = true },
  { "type float64", with_dtype "float64", compiles = true },
  { "NaN", filled_with(0 / 0) },
  { "infinities", filled_with(math.huge) },
  { "huge numbers", filled_with(1e30) },
  { "negative numbers", filled_with(-7) },
  {
    "one element repeated",
    function(x)
      return gb.ones({}, { dtype = x:dtype() }):expand(x:shape())
    end,
    compiles = true,
  },
}

return spoiled
