-- Reading and writing a diagonal matrix's entries.
local check = require "gibbous.support.check"
local core = require "gibbous.core"
local state = require "gibbous.sparse.dia.state"
local gb = core.gb

local entries = {}

---@param value any
---@param what string
---@param size integer
---@return integer index from 1
local function check_index(value, what, size)
  local index = check.integer(value, what)
  if index == 0 or index > size or index < -size then
    core.expected(index, what, ("in 1..%d, or -%d..-1 from the end"):format(size, size))
  end
  return index > 0 and index or index + size + 1
end

---@param pattern gibbous.dia.Pattern
---@param row any
---@param column any
---@return integer[]? slot its index in the values, if the entry is stored
---@return integer offset
local function locate(pattern, row, column)
  row, column = check_index(row, "row", pattern.rows), check_index(column, "column", pattern.cols)
  local offset = column - 1 - (row - 1) // pattern.row_factor
  return pattern.diagonal_at[offset] and { pattern.diagonal_at[offset], row }, offset
end

---@param matrix gibbous.Dia
---@param row integer
---@param column integer
---@return boolean
function entries.has(matrix, row, column)
  return locate(state.open(matrix), row, column) ~= nil
end

---@param matrix gibbous.Dia
---@param row integer
---@param column integer
---@return number
function entries.get(matrix, row, column)
  local pattern, values = state.open(matrix)
  local slot = locate(pattern, row, column)
  return slot and values[slot] or 0.0
end

---@param matrix gibbous.Dia
---@param row integer
---@param column integer
---@param value number|gibbous.Tensor
---@return gibbous.Dia
function entries.set(matrix, row, column, value)
  local pattern, values = state.open(matrix)
  local slot, offset = locate(pattern, row, column)
  if not slot then
    check.fail("the entry must be on a stored diagonal, got (%d, %d) at offset %d", row, column, offset)
  end
  values[assert(slot)] = value
  return matrix
end

---@param matrix gibbous.Dia
---@param offset? integer
---@return gibbous.Tensor
function entries.diagonal(matrix, offset)
  local pattern, values = state.open(matrix)
  offset = check.integer(offset or 0, "offset")
  local d = pattern.diagonal_at[offset] or core.expected(offset, "offset", "one of the matrix's offsets")
  ---@param column integer from 0
  ---@return integer rows how many rows pass before the diagonal reaches it
  local function rows_before(column)
    local groups = math.min(math.max(column - offset, 0), pattern.rows // pattern.row_factor + 1)
    return math.min(groups * pattern.row_factor, pattern.rows)
  end
  return core.narrow(values[d], 1, rows_before(0) + 1, rows_before(pattern.cols) - rows_before(0))
end

---@param matrix gibbous.Dia
---@return gibbous.Tensor
function entries.diagonal_means(matrix)
  local pattern, values, offsets = state.open(matrix)
  local _, stored = state.slots(pattern, offsets)
  return (gb.where(stored, values:to "float64", 0):sum(2) / stored:sum(2)):to(values:dtype())
end

---@param matrix gibbous.Dia
---@return gibbous.Tensor
function entries.to_dense(matrix)
  local pattern, values, offsets = state.open(matrix)
  local rows, cols, device = pattern.rows, pattern.cols, values:device()
  if #offsets == 0 or rows == 0 or cols == 0 then
    return gb.zeros(rows, cols, { dtype = values:dtype(), device = device })
  end
  -- Entries have offsets between -rows and cols. Those two collect the diagonals that miss the matrix.
  local diagonal_at = gb.zeros(rows + cols + 1, { dtype = "int64", device = device })
  diagonal_at[offsets:clamp(-rows, cols) + (rows + 1)] = core.positions({ #offsets }, device) + 1
  local offset = core.positions({ cols }, device) - state.groups(pattern, core.positions({ rows, 1 }, device))
  local d = core.gather(diagonal_at:unsqueeze(1), 2, offset + (rows + 1), false)
  return gb.where(d:gt(0), core.gather(core.narrow(values, 2, 1, rows):t(), 2, d:maximum(1), false), 0)
end

return entries
