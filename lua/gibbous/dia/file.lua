-- A saved diagonal matrix. docs/sparse.md gives the format; every later version of gibbous must read each earlier one.
local check = require "gibbous.check"
local core = require "gibbous.core"
local layer = require "gibbous.dia.layer"
local state = require "gibbous.dia.state"
local gb = core.gb

local MAGIC, VERSION, WORD = "gibbous dia\n", 1, "<I4"
local SIZES = { "rows", "cols", "diagonals", "stride", "row_factor", "value_bytes" }
local LAYER = { "width", "height", "size", "maps_in", "maps_out" }
local HEADER = "<" .. ("i8"):rep(#SIZES + #LAYER)
local DTYPES = { [4] = "float32", [8] = "float64" }

local file = {}

---@param matrix gibbous.Dia
---@param path string
function file.save(matrix, path)
  local pattern, values, offsets = state.open(matrix)
  local bytes = values:dtype() == "float32" and 4 or 8
  local fields = { pattern.rows, pattern.cols, #offsets, pattern.stride, pattern.row_factor, bytes }
  for _, name in ipairs(LAYER) do
    fields[#fields + 1] = pattern.layer and pattern.layer[name] or 0
  end
  local header, places, slots = HEADER:pack(table.unpack(fields)), core.to_bytes(offsets), core.to_bytes(values)
  local checksum = WORD:pack(core.dia_checksum(header, places, slots))
  core.write_bytes(path, MAGIC .. WORD:pack(VERSION) .. header .. places .. slots .. checksum)
end

---@param handle file*
---@param path string
local function check_start(handle, path)
  local start = handle:read(#MAGIC + 4) or ""
  if #start < #MAGIC + 4 or start:sub(1, #MAGIC) ~= MAGIC then
    check.fail("cannot read %s: it is not a file from a diagonal matrix's save", path)
  end
  local version = WORD:unpack(start, #MAGIC + 1)
  if version ~= VERSION then
    local format = "cannot read %s: it has format version %d, and this gibbous knows only %d; upgrade gibbous"
    check.fail(format, path, version, VERSION)
  end
end

---@param header string
---@return table<string, integer>? fields nil if they cannot be a matrix's
local function parse_header(header)
  if #header < HEADER:packsize() then
    return nil
  end
  local numbers, fields = { HEADER:unpack(header) }, {}
  for i = 1, #SIZES + #LAYER do
    fields[SIZES[i] or LAYER[i - #SIZES]] = numbers[i]
  end
  return math.min(table.unpack(numbers)) >= 0 and DTYPES[fields.value_bytes] and fields or nil
end

---Raises if the fields make no pattern, and returns nil if they contradict each other.
---@param saved table<string, integer>
---@param offsets gibbous.Tensor
---@return gibbous.dia.Pattern?
local function rebuild(saved, offsets)
  local pattern = state.pattern(saved.rows, saved.cols, offsets, saved)
  if saved.size == 0 then
    return pattern
  elseif saved.size ^ 2 * (saved.maps_in - 1.0 + saved.maps_out) ~= #offsets then
    return nil
  end
  local its_own = layer.pattern(saved.width, saved.height, saved.size, saved.maps_in, saved.maps_out)
  return state.same_entries(pattern, its_own) and pattern.stride == its_own.stride and its_own or nil
end

---@param handle file* just after the version
---@return gibbous.dia.Pattern? pattern nil if the rest is not one whole matrix
---@return gibbous.Tensor? values
local function read_matrix(handle)
  local header = handle:read(HEADER:packsize()) or ""
  local saved, start = parse_header(header), handle:seek()
  if
    not saved
    or saved.diagonals * (8 + 1.0 * saved.stride * saved.value_bytes) + 4 ~= handle:seek "end" - start
  then
    return nil
  end
  handle:seek("set", start)
  local places = handle:read(8 * saved.diagonals) or ""
  local slots = handle:read(saved.diagonals * saved.stride * saved.value_bytes) or ""
  if handle:read(4) ~= WORD:pack(core.dia_checksum(header, places, slots)) then
    return nil
  end
  local valid, pattern = pcall(rebuild, saved, core.from_bytes(places, "int64"))
  if not valid or not pattern then
    return nil
  end
  return pattern, core.from_bytes(slots, DTYPES[saved.value_bytes]):reshape(saved.diagonals, saved.stride)
end

---@param path string
---@param options? { device?: string }
---@return gibbous.Dia
function file.load(path, options)
  options = check.options(options, "device")
  if type(path) ~= "string" then
    core.expected(path, "path", "a string")
  end
  local handle <close>, problem = io.open(path, "rb")
  if not handle then
    return check.fail("cannot read %s", problem) --[[@as any]]
  end
  check_start(handle, path)
  local pattern, values = read_matrix(handle)
  if not pattern or not values then
    return check.fail("cannot read %s: the file is truncated or damaged", path) --[[@as any]]
  end
  return state.matrix(pattern, values:to { device = options.device or gb.device() })
end

return file
