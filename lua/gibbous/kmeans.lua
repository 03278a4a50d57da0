-- gb.kmeans and gb.cdist.
local check = require "gibbous.check"
local core = require "gibbous.core"
local neighbors = require "gibbous.neighbors"
local gb = core.gb

local plain = {}

---@param A gibbous.Tensor
---@param B gibbous.Tensor
---@return gibbous.Tensor squares a × b, in float64
local function squared_distances(A, B)
  return (A:unsqueeze(2):to "float64" - B):sum_squares(3)
end

---@param A gibbous.Tensor
---@param B gibbous.Tensor
---@param metric string
---@return gibbous.Tensor
local function distances(A, B, metric)
  if metric == "euclidean" or metric == "cosine" then
    return metric == "cosine" and squared_distances(A, B) / 2 or squared_distances(A, B):sqrt()
  end
  local gaps = (A:unsqueeze(2):to "float64" - B):abs()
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
  local dtype = B:dtype() == "float64" and "float64" or check.float_dtype(A)
  if metric == "cosine" then
    A, B = neighbors.directions(A, "A"), neighbors.directions(B, "B")
  end
  return core.fused(distances, A, B, metric):to(dtype)
end

---Greedy k-means++: each centre is the best of a few rows, drawn in proportion to their squared distance from
---the centres so far.
---@param X gibbous.Tensor
---@param k integer
---@return gibbous.Tensor
local function spread_centers(X, k)
  local placement = { dtype = "float64", device = X:device() }
  local centers = { X[gb.randint(1, #X, 1, { device = X:device() })] }
  local nearest = core.fused(squared_distances, centers[1], X):flatten()
  for i = 2, k do
    local running = nearest:cumsum()
    local draws = gb.rand(2 + math.floor(math.log(k)), placement) * running[{ { -1, -1 } }]
    local candidates = X[running:searchsorted(draws, { right = true }):minimum(#X)]
    local outcomes = core.fused(squared_distances, candidates, X):minimum_(nearest)
    local best = outcomes:sum(2):argmin(1)
    centers[i], nearest = candidates[best]:unsqueeze(1), outcomes[best]
  end
  return gb.cat(centers)
end

---Lloyd's algorithm with exact assignments, until no label changes. A centre that wins no row stays.
---@param X gibbous.Tensor n × d
---@param k integer
---@param options? { iterations?: integer, init?: gibbous.Tensor } at most 300; k-means++ from the global generator
---@return { centers: gibbous.Tensor, labels: gibbous.Tensor, inertia: number, iterations: integer }
function plain.kmeans(X, k, options)
  options = check.options(options, "iterations, init")
  if check.ndim(X, "X", 2):size(2) == 0 or check.integer(k, "k") < 1 or k > #X then
    check.fail(
      "k must be in 1..%d (the number of rows) and X have columns, got %d and shape %s",
      #X,
      k,
      check.describe(X:shape())
    )
  end
  X = check.finite_rows(X:to(check.float_dtype(X)):contiguous(), "X")
  local most, init = check.integer(options.iterations or 300, "iterations", 0), options.init
  if init ~= nil and (#check.ndim(init, "init", 2) ~= k or init:size(2) ~= X:size(2)) then
    core.expected(init, "init", ("of shape %dx%d"):format(k, X:size(2)))
  end
  local centers = init and check.finite_rows(gb.tensor(init, { dtype = X:dtype() }), "init")
    or spread_centers(X, k)
  local previous, iteration = nil, 0
  while true do
    local squares, labels = neighbors.search(neighbors.prepare(centers), X, 1)
    labels = labels:flatten()
    if iteration == most or previous and previous:equal(labels) then
      return { centers = centers, labels = labels, inertia = squares:sum(), iterations = iteration }
    end
    local counts = labels:bincount(k):unsqueeze(2)
    gb.zeros_like(centers):index_add_(labels, X):div(counts, { out = centers, mask = counts:gt(0) })
    previous, iteration = labels, iteration + 1
  end
end

require("gibbous.publish").plain(plain)
