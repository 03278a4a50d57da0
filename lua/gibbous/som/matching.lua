-- Finds the units nearest to each row.
local check = require "gibbous.support.check"
local core = require "gibbous.core"
local neighbors = require "gibbous.knn.search"
local stream = require "gibbous.parallel.stream"
local gb = core.gb

-- These bound the scratch memory, whatever the sizes of the data and the map.
local ROWS_AT_ONCE, VALUES_AT_ONCE = 1 << 22, 1 << 24

local matching = {}

---Squared distances along the last axis, in float64, leaving out the sample's NaN cells.
---@param weights gibbous.Tensor
---@param x gibbous.Tensor
---@return gibbous.Tensor
function matching.squares(weights, x)
  local differences <close> = x - weights -- closed, so that a fused call stores none of these
  local present <close> = gb.where(x:isnan(), 0, differences)
  local wide <close> = gb.tensor(present, { dtype = "float64" })
  return wide:sum_squares(-1)
end

---A row with gaps has no place in the filter, so it is measured against every unit.
---@param weights gibbous.Tensor
---@param searchable gibbous.Searchable
---@param rows gibbous.Tensor
---@param k integer
---@return gibbous.Tensor squares
---@return gibbous.Tensor units
local function search_with_gaps(weights, searchable, rows, k)
  local squares, units = neighbors.search(searchable, rows:nan_to_num(), k)
  local size = math.max(stream.budget(rows:device(), VALUES_AT_ONCE) // (#weights + weights:size(2)), 1)
  for _, which in ipairs(rows:has_nan(2):flatnonzero():split(size)) do
    squares[which], units[which] =
      core.fused(matching.squares, weights, rows[which]:unsqueeze(2)):topk(k, { largest = false })
  end
  return squares, units
end

---Calls `visit` for pieces of the rows, with each row's squared distances to its k nearest units, those units, and
---the piece's place among the rows.
---@param map gibbous.Som
---@param rows gibbous.Rows
---@param k integer
---@param visit fun(piece: gibbous.Tensor, squares: gibbous.Tensor, units: gibbous.Tensor, place: table)
function matching.each(map, rows, k, visit)
  local weights = check.finite_rows(map.weights, "map.weights"):contiguous()
  local searchable, gaps = neighbors.prepare(weights), map.missing == "ignore"
  local size = gaps and math.max(stream.budget(rows.device, VALUES_AT_ONCE) // map.dim, 1)
    or stream.budget(rows.device, ROWS_AT_ONCE)
  for before, piece in rows:pieces() do
    for i, part in ipairs(piece:split(size)) do
      local squares, units
      if gaps then
        squares, units = search_with_gaps(weights, searchable, part, k)
      else
        squares, units = neighbors.search(searchable, part, k)
      end
      local first = before + (i - 1) * size + 1
      visit(part, squares, units, { { first, first + #part - 1 } })
    end
  end
end

return matching
