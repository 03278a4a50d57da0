-- A saved map. docs/maps.md gives the format; every later version of gibbous must read each earlier one.
local check = require "gibbous.check"
local core = require "gibbous.core"
local state = require "gibbous.som.state"

local MAGIC, VERSION = "gibbous map\n", 1
local LAYOUT = "<i8i8i8 s1Bs1s1s1 i8i8 B s1i8i8i8"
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

---@param new function makes a map from its options
---@param path string
---@param device? string
---@return gibbous.Som
function file.load(new, path, device)
  local bytes = read(path)
  local whole, rows, cols, dim, topology, toroidal, neighborhood, missing, dtype, seed, calls, untouched, mode, total, done, run_calls, start =
    pcall(string.unpack, LAYOUT, bytes)
  if
    not (
      whole
      and BYTES[dtype]
      and math.min(rows, cols, dim) > 0
      and 1.0 * rows * cols * dim * BYTES[dtype] == #bytes + 1 - start
    )
  then
    check.fail("cannot read %s: the file is truncated or damaged", path)
  end
  local map = new {
    rows = rows,
    cols = cols,
    dim = dim,
    topology = topology,
    toroidal = toroidal == 1,
    neighborhood = neighborhood,
    missing = missing,
    dtype = dtype,
    seed = seed,
    device = device,
  }
  map.weights:copy_(core.from_bytes(bytes:sub(start), dtype):reshape(-1, dim))
  map.generator, map.untouched = { seed = seed, calls = calls }, untouched == 1 and map.weights:clone() or nil
  map.position = mode ~= "" and { mode = mode, total = total, done = done, calls = run_calls } or nil
  return map
end

return file
