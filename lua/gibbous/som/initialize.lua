-- map:init, which places the weights among the data.
local check = require "gibbous.check"
local core = require "gibbous.core"
local state = require "gibbous.som.state"
local gb = core.gb

local ITERATIONS, MOST_VALUES = 24, 1 << 22
local KEEP = { keepdims = true }

---The direction of greatest variance by power iteration, as long as the deviation along it.
---@param map gibbous.Som
---@param centred gibbous.Tensor loses its part along that direction
---@return gibbous.Tensor direction 1 × dim
local function take_principal_axis(map, centred)
  local direction = state.draw(map, gb.randn_like, centred[{ { 1, 1 } }])
  local scores ---@type gibbous.Tensor
  ---@param v gibbous.Tensor
  local function normalise(v)
    direction = (v / v:norm2(KEEP)):nan_to_num()
    scores = (centred * direction):sum(2, KEEP)
  end
  core.fused(normalise, direction)
  for _ = 1, ITERATIONS do
    core.fused(function()
      normalise((centred * scores):sum(1, KEEP))
    end)
  end
  centred:sub_(scores * direction)
  return direction * scores:std(KEEP)
end

---@type table<string, fun(map: gibbous.Som, X: gibbous.Tensor): gibbous.Tensor>
local methods = {}

-- A sheet through the mean, reaching one deviation each way along the two principal axes of a sample
-- of the rows. The map's longer side follows the first.
function methods.pca(map, X)
  local count = math.max(MOST_VALUES // map.dim, 256)
  local rows = #X > count and X[state.draw(map, gb.randint, 1, #X, count, { device = X:device() })] or X
  local mean = rows:to("float64"):mean(1, KEEP)
  local centred, sheet = rows - mean, mean
  local scale = math.max(centred:abs():max(), 1e-300) -- keeps the iteration's squares in range
  centred:div_(scale)
  for _, axis in ipairs(map.rows >= map.cols and { 1, 2 } or { 2, 1 }) do
    local along = state.grid(map)[{ {}, { axis, axis } }] - 1
    local half = along:max() / 2
    local place = (along - half) / math.max(half, 0.25)
    sheet = sheet + place * take_principal_axis(map, centred) * scale
  end
  return sheet
end

-- Rows drawn without replacement, while there are enough.
function methods.sample(map, X)
  local order = state.draw(map, gb.randperm, #X, { device = X:device() })
  return X[order[core.positions({ #map.weights }, X:device()) % #X + 1]]
end

-- Uniform between each column's least and greatest value.
function methods.uniform(map, X)
  return X:min(1):lerp(X:max(1), state.draw(map, gb.rand_like, map.weights))
end

---@param map gibbous.Som
---@param X gibbous.Tensor
---@param options? { method?: "pca"|"sample"|"uniform" }
---@return gibbous.Som
return function(map, X, options)
  local method = check.choice(check.options(options, "method").method, "method", { "pca", "sample", "uniform" })
  X = state.samples(map, X, 1)
  if map.missing == "ignore" then
    X = gb.where(X:isnan(), X:nanmean(1):nan_to_num(), X)
  end
  map.weights:copy_(methods[method](map, X))
  map.untouched = nil
  return map
end
