-- What a diagonal matrix is made of. Its `values` are the user's to change; the rest is fixed and hidden.
local check = require "gibbous.support.check"
local core = require "gibbous.core"
local gb = core.gb

---@class gibbous.dia.Pattern where the slots are; matrices share one
---@field rows integer
---@field cols integer
---@field row_factor integer
---@field stride integer
---@field offsets integer[]
---@field diagonal_at table<integer, integer> by offset, its place in that list
---@field layer? gibbous.dia.Layer if it is from local_filters

---@class gibbous.dia.Parts
---@field pattern gibbous.dia.Pattern
---@field offsets gibbous.Tensor the pattern's, on the values' device

local LARGEST = 1 << 56 -- sums of a few sizes and offsets fit in 64 bits
local PARTS = {}
local SHOWN = { rows = true, cols = true, row_factor = true, stride = true }

local state = { methods = {}, LARGEST = LARGEST }

local metatable = { __name = "gibbous.Dia" }

function metatable.__index(matrix, key)
  local pattern = matrix[PARTS].pattern
  if key == "offsets" then
    return table.move(pattern.offsets, 1, #pattern.offsets, 1, {})
  end
  return SHOWN[key] and pattern[key] or state.methods[key]
end

metatable.__newindex = core.public("gb.dia", function(matrix, key, value)
  if SHOWN[key] or key == "offsets" then
    check.fail("a matrix's %s cannot change; make another with gb.dia.new", key)
  end
  rawset(matrix, key, value)
end)

metatable.__tostring = core.public("gb.dia", function(matrix)
  local pattern, values = state.open(matrix)
  return ("[%s %dx%d on %s, with %d diagonal%s]"):format(
    values:dtype(),
    pattern.rows,
    pattern.cols,
    values:device(),
    #pattern.offsets,
    #pattern.offsets == 1 and "" or "s"
  )
end)

---@param offsets any
---@return integer[] offsets
---@return table<integer, integer> diagonal_at
local function check_offsets(offsets)
  if gb.is_tensor(offsets) then
    offsets = check.ndim(offsets, "offsets", 1):totable()
  elseif type(offsets) ~= "table" then
    core.expected(offsets, "offsets", "a list of whole numbers")
  end
  local list, diagonal_at = {}, {}
  for _ in next, offsets do -- once for each key, so that a hole or a stray key is noticed
    local d = #list + 1
    if rawget(offsets, d) == nil then
      check.fail "offsets must be a plain list of numbers; options go in a table of their own"
    end
    list[d] = check.integer(offsets[d], "offsets[" .. d .. "]", -LARGEST, LARGEST)
    if diagonal_at[list[d]] then
      check.fail("offsets must differ, got %d twice", list[d])
    end
    diagonal_at[list[d]] = d
  end
  return list, diagonal_at
end

---@param rows any
---@param cols any
---@param offsets any
---@param options { row_factor?: any, stride?: any }
---@return gibbous.dia.Pattern
function state.pattern(rows, cols, offsets, options)
  local pattern = {
    rows = check.integer(rows, "rows", 0, LARGEST),
    cols = check.integer(cols, "cols", 0, LARGEST),
    row_factor = check.integer(options.row_factor or 1, "row_factor", 1, LARGEST),
  }
  pattern.stride = check.integer(options.stride or rows, "stride", pattern.rows, LARGEST)
  pattern.offsets, pattern.diagonal_at = check_offsets(offsets)
  return pattern
end

---@param a gibbous.dia.Pattern
---@param b gibbous.dia.Pattern
---@return boolean
function state.same_entries(a, b)
  return a == b
    or a.rows == b.rows
      and a.cols == b.cols
      and a.row_factor == b.row_factor
      and table.concat(a.offsets, " ") == table.concat(b.offsets, " ")
end

---@param pattern gibbous.dia.Pattern
---@param values gibbous.Tensor
---@param offsets? gibbous.Tensor another matrix's, to save making them
---@return gibbous.Dia
function state.matrix(pattern, values, offsets)
  if not offsets or offsets:device() ~= values:device() then
    offsets = gb.tensor(pattern.offsets, { dtype = "int64", device = values:device() })
  end
  return setmetatable({ values = values, [PARTS] = { pattern = pattern, offsets = offsets } }, metatable)
end

---@param pattern gibbous.dia.Pattern
---@param options gibbous.Placement
---@return gibbous.Dia
function state.zeros(pattern, options)
  local dtype = check.choice(options.dtype, "dtype", { "float32", "float64" })
  return state.matrix(
    pattern,
    gb.zeros(#pattern.offsets, pattern.stride, { dtype = dtype, device = options.device })
  )
end

---A matrix's parts, checked, since the user may have replaced its values.
---@param matrix any
---@param what? string
---@return gibbous.dia.Pattern
---@return gibbous.Tensor values
---@return gibbous.Tensor offsets
function state.open(matrix, what)
  if getmetatable(matrix) ~= metatable then
    core.expected(matrix, what or "the object before the colon", "a matrix from gb.dia")
  end
  local parts, values = matrix[PARTS], check.float(matrix.values, "values") ---@type gibbous.dia.Parts, gibbous.Tensor
  local pattern = parts.pattern
  if values:ndim() ~= 2 or #values ~= #pattern.offsets or values:size(2) ~= pattern.stride then
    core.expected(
      values,
      "values",
      ("of shape %dx%d, diagonals by stride"):format(#pattern.offsets, pattern.stride)
    )
  end
  check.together(parts.offsets, values)
  return pattern, values, parts.offsets
end

---For each of some rows from 0, the column that offset 0 has there.
---@param pattern gibbous.dia.Pattern
---@param rows gibbous.Tensor
---@return gibbous.Tensor
function state.groups(pattern, rows)
  return pattern.row_factor == 1 and rows or rows // pattern.row_factor
end

---For each slot, its column from 0, and whether it is an entry rather than padding.
---@param pattern gibbous.dia.Pattern
---@param offsets gibbous.Tensor
---@return gibbous.Tensor columns
---@return gibbous.Tensor stored
function state.slots(pattern, offsets)
  local rows = core.positions({ pattern.stride }, offsets:device())
  local columns = state.groups(pattern, rows) + offsets:unsqueeze(2)
  return columns, rows:lt(pattern.rows) & columns:ge(0) & columns:lt(pattern.cols)
end

return state
