-- gb.cdist: the distances between all pairs of rows.
local check = require "gibbous.support.check"
local core = require "gibbous.core"
local neighbors = require "gibbous.knn.search"

local plain = {}

---@param A gibbous.Tensor
---@param B gibbous.Tensor
---@param metric string
---@return gibbous.Tensor
local function distances(A, B, metric)
  if metric == "euclidean" or metric == "cosine" then
    local squares = neighbors.squared_distances(A, B)
    return metric == "cosine" and squares / 2 or squares:sqrt()
  end
  local differences <close> = A:unsqueeze(2):to "float64" - B -- closed, so that they are never stored
  local gaps <close> = differences:abs()
  return metric == "manhattan" and gaps:sum(3) or gaps:max(3)
end

---The distance from each row of A to each of B, by direct differences in float64.
---@param A gibbous.Tensor a × d
---@param B? gibbous.Tensor b × d; by default A
---@param options? { metric?: string }
---@return gibbous.Tensor
function plain.cdist(A, B, options)
  local metric = check.choice(check.options(options, "metric").metric, "metric", neighbors.METRICS)
  if check.ndim(A, "A", 2):size(2) ~= check.ndim(B or A, "B", 2):size(2) then
    check.fail("A and B must have the same number of columns, got %d and %d", A:size(2), (B or A):size(2))
  end
  B = B or A
  local dtype = check.float_dtype(A, B)
  if metric == "cosine" then
    A, B = neighbors.directions(A, "A"), neighbors.directions(B, "B")
  end
  return core.fused(distances, A, B, metric):to(dtype)
end

require("gibbous.support.publish").plain(plain)
