-- gb.dia: sparse matrices stored by diagonals. Most methods are in dia/: entries, products, layer and file.
local check = require "gibbous.support.check"
local core = require "gibbous.core"
local file = require "gibbous.sparse.dia.file"
local layer = require "gibbous.sparse.dia.layer"
local publish = require "gibbous.support.publish"
local state = require "gibbous.sparse.dia.state"
local gb = core.gb

local dia, methods = { load = file.load }, { save = file.save }

---An empty list of offsets that is the last argument arrives as the options.
---@param offsets any
---@param options any
---@return any offsets
---@return table options
local function sort_out(offsets, options)
  local empty = offsets == nil and type(options) == "table" and next(options) == nil
  return empty and options or offsets, check.options(options, "row_factor, stride, dtype, device")
end

---@param rows integer
---@param cols integer
---@param offsets integer[]|gibbous.Tensor
---@param options? gibbous.DiaOptions
---@return gibbous.Dia
function dia.new(rows, cols, offsets, options)
  offsets, options = sort_out(offsets, options)
  return state.zeros(state.pattern(rows, cols, offsets, options), options)
end

---@param dense gibbous.Tensor
---@param offsets integer[]|gibbous.Tensor
---@param options? gibbous.DiaOptions
---@return gibbous.Dia
function dia.from_dense(dense, offsets, options)
  offsets, options = sort_out(offsets, options)
  local pattern = state.pattern(#check.ndim(dense, "dense", 2), dense:size(2), offsets, options)
  local device = options.device or dense:device()
  local matrix = state.zeros(pattern, { dtype = options.dtype or check.float_dtype(dense), device = device })
  if pattern.cols > 0 then
    local _, values, places = state.open(matrix)
    local columns, stored = state.slots(pattern, places)
    columns, stored = core.narrow(columns, 2, 1, #dense), core.narrow(stored, 2, 1, #dense)
    local picked = core.gather(dense:to(device):t(), 1, columns:clamp(0, pattern.cols - 1) + 1, false)
    gb.where(stored, picked:to(values:dtype()), 0, { out = core.narrow(values, 2, 1, #dense) })
  end
  return matrix
end

---@param width integer
---@param height integer
---@param size integer
---@param maps_in integer
---@param maps_out integer
---@param options? gibbous.Placement
---@return gibbous.Dia
function dia.local_filters(width, height, size, maps_in, maps_out, options)
  options = check.options(options, "dtype, device")
  return state.zeros(layer.pattern(width, height, size, maps_in, maps_out), options)
end

---@param matrix gibbous.Dia
---@return integer[]
function methods.shape(matrix)
  local pattern = state.open(matrix)
  return { pattern.rows, pattern.cols }
end

for _, name in ipairs { "dtype", "device" } do
  methods[name] = function(matrix)
    local _, values = state.open(matrix)
    return gb[name](values)
  end
end

---@param matrix gibbous.Dia
---@return gibbous.Dia
function methods.clone(matrix)
  local pattern, values, offsets = state.open(matrix)
  return state.matrix(pattern, values:clone(), offsets)
end

---@param matrix gibbous.Dia
---@param ... string|gibbous.Placement
---@return gibbous.Dia
function methods.to(matrix, ...)
  local pattern, values, offsets = state.open(matrix)
  values = values:to(...)
  check.choice(values:dtype(), "the type", { "float32", "float64" })
  return state.matrix(pattern, values, offsets)
end

for _, part in ipairs {
  require "gibbous.sparse.dia.entries",
  require "gibbous.sparse.dia.products",
  layer.methods,
  methods,
} do
  publish.table("gb.dia:", part, true, state.methods)
end

return publish.table("gb.dia.", dia, true)
