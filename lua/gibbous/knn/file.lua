-- A saved neighbour model. docs/neighbours.md gives the format; every later version of gibbous must read each earlier
-- one. What speeds up the search depends on the device, so it is made again from the points.
local check = require "gibbous.support.check"
local core = require "gibbous.core"
local failure = require "gibbous.files.checkpoint.failure"
local saved = require "gibbous.support.saved"
local gb = core.gb

local FORMAT = { magic = "gibbous knn\n", version = 1, writer = "a neighbour model's save" }
local SETTINGS = "<i8c16c16c16c16BB" -- k, metric, weights, task, type, and whether `dtype` and `device` were given
local MATRIX = "<c16i8i8" -- type, rows and columns; -1 columns for a vector
local NO_LABELS = MATRIX:pack("", 0, 0)

local file = {}

---@param field string
---@return string word without its padding
local function word_in(field)
  return field:match "^[^\0]*"
end

---@param x gibbous.Tensor a vector or a matrix
---@return string header
---@return gibbous.Tensor elements
local function parts_of(x)
  local header = MATRIX:pack(x:dtype(), #x, x:ndim() == 2 and x:size(2) or -1)
  return header, core.constant(x:dtype() == "bool" and x:to "uint8" or x)
end

---@param model gibbous.Knn fitted
---@param path string
function file.write(model, path)
  local rows = model.rows --[[@as gibbous.Rows]]
  local has_dtype, has_device = model.dtype and 1 or 0, model.device and 1 or 0
  local body = {
    SETTINGS:pack(model.k, model.metric, model.weights, model.task, rows.dtype, has_dtype, has_device),
    parts_of(rows.source),
  }
  if model.labels then
    body[4], body[5] = parts_of(model.labels)
  else
    body[4] = NO_LABELS
  end
  saved.write(FORMAT, path, body)
end

---@param reader gibbous.SavedReader
---@return gibbous.Tensor? x on the CPU; nil where there are no labels
local function read_tensor(reader)
  local field, rows, columns = reader:unpack(MATRIX)
  local dtype, width = word_in(field), math.abs(columns)
  if dtype == "" then
    return nil
  elseif not core.dtypes[dtype] or rows < 1 or columns < -1 or width > reader.left // rows then
    reader:refuse()
  end
  local elements = reader:vector(dtype == "bool" and "uint8" or dtype, rows * width):to(dtype)
  return columns < 0 and elements or elements:reshape(rows, columns)
end

---@param reader gibbous.SavedReader
---@param device string
---@return gibbous.Knn? model nil if the file's contents make none
local function read_model(reader, device)
  local k, metric, weights, task, dtype, has_dtype, has_device = reader:unpack(SETTINGS)
  local points, labels = read_tensor(reader), read_tensor(reader)
  local is_valid, model = pcall(gb.knn.new, {
    k = k,
    metric = word_in(metric),
    weights = word_in(weights),
    task = word_in(task),
    dtype = word_in(dtype),
    device = device,
  })
  if not (is_valid and points and points:ndim() == 2) or labels and #labels ~= #points then
    return nil
  end
  local fitted, cause = failure.try(model.fit, model, points, labels)
  if not fitted then
    check.fail("cannot read %s: the file is damaged: %s", reader.path, cause)
  end
  model.dtype = has_dtype ~= 0 and model.dtype or nil
  model.device = (has_device ~= 0 or model.rows.size) and model.device or nil
  return model
end

---@param path string
---@param device? string
---@return gibbous.Knn
function file.read(path, device)
  return saved.read(FORMAT, path, function(reader)
    return read_model(reader, device or gb.device())
  end)
end

return file
