-- A saved diagonal matrix. docs/sparse.md gives the format; every later version of gibbous must read each earlier one.
local check = require "gibbous.support.check"
local core = require "gibbous.core"
local layer = require "gibbous.sparse.dia.layer"
local saved_file = require "gibbous.support.saved"
local state = require "gibbous.sparse.dia.state"
local gb = core.gb

local FORMAT, WORD = { magic = "gibbous dia\n", version = 1, writer = "a diagonal matrix's save" }, "<I4"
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
  local checksum = WORD:pack(core.crc32(header, places, slots))
  saved_file.write(FORMAT, path, header .. places .. slots .. checksum)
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
---@return { pattern: gibbous.dia.Pattern, values: gibbous.Tensor }? parts nil if the rest is not one whole matrix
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
  if handle:read(4) ~= WORD:pack(core.crc32(header, places, slots)) then
    return nil
  end
  local valid, pattern = pcall(rebuild, saved, core.from_bytes(places, "int64"))
  if not valid or not pattern then
    return nil
  end
  local values = core.from_bytes(slots, DTYPES[saved.value_bytes]):reshape(saved.diagonals, saved.stride)
  return { pattern = pattern, values = values }
end

---@param path string
---@param options? { device?: string }
---@return gibbous.Dia
function file.load(path, options)
  options = check.options(options, "device")
  local parts = saved_file.read(FORMAT, path, read_matrix)
  return state.matrix(parts.pattern, parts.values:to { device = options.device or gb.device() })
end

return file
