-- A saved map. docs/maps.md gives the format; every later version of gibbous must read each earlier one.
local check = require "gibbous.check"
local core = require "gibbous.core"
local state = require "gibbous.som.state"

local MAGIC, VERSION = "gibbous map\n", 1
local FIELDS, LAYOUT = {}, "<"
for name, format in
  (
    "rows i8, cols i8, dim i8, topology s1, toroidal B, neighborhood s1, missing s1, dtype s1, "
    .. "seed i8, calls i8, untouched B, mode s1, total i8, done i8, run_calls i8"
  ):gmatch "([%a_]+) (%w+)"
do
  FIELDS[#FIELDS + 1], LAYOUT = name, LAYOUT .. format
end
local BYTES = { float32 = 4, float64 = 8 }

local file = {}

---@param map gibbous.Som
---@param path string
function file.save(map, path)
  local weights, run = state.weights(map), map.position or { mode = "", total = 0, done = 0, calls = 0 }
  local untouched = map.untouched and map.untouched:to(weights:device()):equal(weights)
  local header = LAYOUT:pack(
    map.rows,
    map.cols,
    map.dim,
    map.topology,
    map.toroidal and 1 or 0,
    map.neighborhood,
    map.missing,
    weights:dtype(),
    map.generator.seed,
    map.generator.calls,
    untouched and 1 or 0,
    run.mode,
    run.total,
    run.done,
    run.calls
  )
  core.write_bytes(path, MAGIC .. ("<I4"):pack(VERSION) .. header .. core.to_bytes(weights))
end

---@param path any
---@return string
local function read(path)
  if type(path) ~= "string" then
    core.expected(path, "path", "a string")
  end
  local handle <close>, problem = io.open(path, "rb")
  local start = handle and handle:read(#MAGIC + 4)
  if not handle then
    return check.fail("cannot read %s", problem) --[[@as string]]
  elseif not start or #start < #MAGIC + 4 or start:sub(1, #MAGIC) ~= MAGIC then
    check.fail("cannot read %s: it is not a file from map:save", path)
  elseif ("<I4"):unpack(start, #MAGIC + 1) ~= VERSION then
    check.fail(
      "cannot read %s: it has format version %d, and this gibbous knows only %d; upgrade gibbous",
      path,
      ("<I4"):unpack(start, #MAGIC + 1),
      VERSION
    )
  end
  return handle:read "a"
end

---@param bytes string
---@return table? header by field; nil if the bytes are not one whole map
---@return string weights
local function parse(bytes)
  local values, header = { pcall(string.unpack, LAYOUT, bytes) }, {}
  if not values[1] then
    return nil, ""
  end
  for i, name in ipairs(FIELDS) do
    header[name] = values[i + 1]
  end
  local weights, rows, cols, dim =
    bytes:sub(values[#values] --[[@as integer]]), header.rows, header.cols, header.dim
  local whole = math.min(rows, cols, dim) > 0
    and 1.0 * rows * cols * dim * (BYTES[header.dtype] or -1) == #weights
  return whole and header or nil, weights
end

---@param new function makes a map from its options
---@param path string
---@param device? string
---@return gibbous.Som
function file.load(new, path, device)
  local saved, weights = parse(read(path))
  if not saved then
    return core.raise(("cannot read %s: the file is truncated or damaged"):format(path))
  end
  local options = { toroidal = saved.toroidal == 1, device = device }
  for _, name in ipairs { "rows", "cols", "dim", "topology", "neighborhood", "missing", "dtype", "seed" } do
    options[name] = saved[name]
  end
  local map = new(options)
  map.weights:copy_(core.from_bytes(weights, saved.dtype):reshape(-1, saved.dim))
  map.generator = { seed = saved.seed, calls = saved.calls }
  map.untouched = saved.untouched == 1 and map.weights:clone() or nil
  if saved.mode ~= "" then
    map.position = { mode = saved.mode, total = saved.total, done = saved.done, calls = saved.run_calls }
  end
  return map
end

return file
