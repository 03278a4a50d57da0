-- Finds the units nearest to each row.
local check = require "gibbous.check"
local core = require "gibbous.core"
local neighbors = require "gibbous.neighbors"
local gb = core.gb

-- These bound the scratch memory, whatever the sizes of the data and the map.
local ROWS_AT_ONCE, VALUES_AT_ONCE = 1 << 22, 1 << 24

local matching = {}

---Squared distances along the last axis, in float64, leaving out the sample's NaN cells.
---@param weights gibbous.Tensor
---@param x gibbous.Tensor
---@return gibbous.Tensor
function matching.squares(weights, x)
  return gb.where(x:isnan(), 0, x - weights):to("float64"):sum_squares(-1)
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
  for _, which in ipairs(rows:has_nan(2):flatnonzero():split(math.max(VALUES_AT_ONCE // #weights, 1))) do
    squares[which], units[which] =
      core.fused(matching.squares, weights, rows[which]:unsqueeze(2)):topk(k, { largest = false })
  end
  return squares, units
end

---Iterates over pieces of X, with each row's squared distances to its k nearest units, and those units.
---@param map gibbous.Som
---@param X gibbous.Tensor checked
---@param k integer
---@return fun(): gibbous.Tensor?, gibbous.Tensor?, gibbous.Tensor?
function matching.pieces(map, X, k)
  local weights = check.finite_rows(map.weights, "map.weights"):contiguous()
  local searchable, gaps = neighbors.prepare(weights), map.missing == "ignore"
  local pieces, i =
    #X > 0 and X:split(gaps and math.max(VALUES_AT_ONCE // map.dim, 1) or ROWS_AT_ONCE) or { X }, 0
  return function()
    i = i + 1
    if pieces[i] and gaps then
      return pieces[i], search_with_gaps(weights, searchable, pieces[i], k)
    elseif pieces[i] then
      return pieces[i], neighbors.search(searchable, pieces[i], k)
    end
  end
end

return matching
