-- The steps that training loops are made of.
local check = require "gibbous.check"
local core = require "gibbous.core"
local grid = require "gibbous.som.grid"
local neighbors = require "gibbous.neighbors"
local setting = require("gibbous.som.schedule").setting
local state = require "gibbous.som.state"
local gb = core.gb

-- These bound the scratch memory, whatever the sizes of the data and the map.
local ROWS_AT_ONCE, STRENGTHS_AT_ONCE = 1 << 22, 1 << 24

---@class gibbous.SomStep
---@field rate? number|gibbous.Tensor|number[] 0.1
---@field sigma? number|gibbous.Tensor|number[] 1
---@field radius? number|gibbous.Tensor|number[] no limit
---@field order? integer|gibbous.Tensor|integer[]

---@param map gibbous.Som
---@param x any
---@return gibbous.Tensor
local function one_sample(map, x)
  return state.samples(
    map,
    check.tensor(x, "x"):ndim() == 2 and #x == 1 and x or check.ndim(x, "x", 1):unsqueeze(1),
    1,
    "x"
  )
end

---@param weights gibbous.Tensor
---@param x gibbous.Tensor
---@return gibbous.Tensor
local function squares_to(weights, x)
  return (x - weights):to("float64"):sum_squares(2)
end

local steps = {}

---The distance from one sample to every unit.
---@param map gibbous.Som
---@param x gibbous.Tensor
---@return gibbous.Tensor
function steps.distances(map, x)
  local weights = state.weights(map)
  return core.fused(squares_to, weights, one_sample(map, x)):sqrt_():to(weights:dtype())
end

---@param map gibbous.Som
---@param x gibbous.Tensor
---@return integer unit the nearest; of equals, the lowest
---@return integer row
---@return integer col
function steps.best_match(map, x)
  local unit = core.fused(squares_to, state.weights(map), one_sample(map, x)):argmin()
  return unit, (unit - 1) // map.cols + 1, (unit - 1) % map.cols + 1
end

---Pulls `unit` and its neighbours toward one sample.
---@param map gibbous.Som
---@param x gibbous.Tensor
---@param unit integer
---@param options? gibbous.SomStep
---@return gibbous.Som
function steps.update(map, x, unit, options)
  options = check.options(options, "rate, sigma, radius")
  local weights, positions, sample = state.weights(map), state.grid(map), one_sample(map, x)
  local rate, sigma, radius =
    setting("rate", options.rate), setting("sigma", options.sigma), setting("radius", options.radius)
  unit = check.integer(unit, "unit", 1, #weights)
  core.fused(function()
    local strengths = grid.neighborhood(positions, positions[{ { unit, unit } }], sigma, radius)
    weights:lerp_(sample, (strengths * rate):to(weights:dtype()))
  end)
  return map
end

---Each option that has one value a step, as a tensor, and how many steps that makes.
---@param options gibbous.SomStep
---@param X gibbous.Tensor
---@return table<string, gibbous.Tensor> sequences
---@return integer count
local function sequences_of(options, X)
  local sequences, count, first = {}, options.order == nil and #X or nil, "X"
  for _, name in ipairs { "order", "rate", "sigma", "radius" } do
    local value = options[name]
    value = type(value) == "table" and gb.tensor(value, { dtype = "float64", device = X:device() }) or value
    if gb.is_tensor(value) then
      check.together(X, check.ndim(value, name, 1))
      if count and #value ~= count then
        check.fail("%s must have one value for each of the %d steps of %s, got %d", name, count, first, #value)
      end
      sequences[name], count, first = value, #value, count and first or name
    end
  end
  return sequences, count or 1
end

---best_match and update for many samples in turn, in one kernel.
---@param map gibbous.Som
---@param X gibbous.Tensor
---@param options? gibbous.SomStep `order` gives the row for each step: by default, every row once
---@return gibbous.Som
function steps.online_steps(map, X, options)
  options = check.options(options, "order, rate, sigma, radius")
  X = state.samples(map, X, 0)
  local sequences, count = sequences_of(options, X)
  for _, name in ipairs { "rate", "sigma", "radius" } do
    if not sequences[name] then
      sequences[name] = gb.full(count, setting(name, options[name]), { dtype = "float64", device = X:device() })
    elseif count > 0 then
      setting(name, sequences[name]:min())
      setting(name, sequences[name]:max())
    end
  end
  local order = gb.range(1, #X, { device = X:device() })
  if options.order ~= nil then
    order = order:index_select(sequences.order or { check.integer(options.order, "order") }):expand(count)
  end
  check.finite_rows(map.weights, "map.weights") -- the wait also reports a bad row in `order`
  local weights = map.weights:contiguous()
  core.som_online(weights, state.grid(map), X, order, sequences.rate, sequences.sigma, sequences.radius)
  if not map.weights:is_contiguous() then
    map.weights:copy_(weights)
  end
  return map
end

---Iterates over pieces of X, with each row's squared distance to its best unit, and that unit.
---@param map gibbous.Som
---@param X gibbous.Tensor checked
---@return fun(): gibbous.Tensor?, gibbous.Tensor, gibbous.Tensor
local function matches(map, X)
  local searchable = neighbors.prepare(check.finite_rows(map.weights, "map.weights"):contiguous())
  local pieces, i = #X > 0 and X:split(ROWS_AT_ONCE) or { X }, 0
  return function()
    i = i + 1
    if pieces[i] then
      local squares, units = neighbors.search(searchable, pieces[i], 1)
      return pieces[i], squares:flatten(), units:flatten()
    end ---@diagnostic disable-line: missing-return
  end
end

---The best unit for each row.
---@param map gibbous.Som
---@param X gibbous.Tensor
---@return gibbous.Tensor
function steps.winners(map, X)
  local parts = {}
  for _, _, units in matches(map, state.samples(map, X, 0)) do
    parts[#parts + 1] = units
  end
  return gb.cat(parts)
end

---The mean distance from each row to its best unit. Waits.
---@param map gibbous.Som
---@param X gibbous.Tensor
---@return number
function steps.quantization_error(map, X)
  local total = 0
  for _, squares in matches(map, state.samples(map, X, 1)) do
    total = total + squares:sqrt():sum()
  end
  return total / #X
end

---One batch epoch: each unit becomes the mean of the rows, weighted by its neighbourhood to their best
---units. A unit that no row reaches stays where it is.
---@param map gibbous.Som
---@param X gibbous.Tensor
---@param options? gibbous.SomStep
---@return gibbous.Som
function steps.batch_step(map, X, options)
  options = check.options(options, "sigma, radius")
  local sigma, radius = setting("sigma", options.sigma), setting("radius", options.radius)
  local weights, positions = state.weights(map), state.grid(map)
  local totals = gb.zeros(#weights, map.dim + 1, { dtype = "float64", device = weights:device() })
  local sums, counts = { {}, { 1, -2 } }, { {}, { -1, -1 } }
  for rows, _, units in matches(map, state.samples(map, X, 0)) do
    totals[sums]:add_(gb.zeros_like(weights):index_add_(units, rows))
    totals[counts]:add_(units:bincount(#weights):unsqueeze(2))
  end
  local size = math.max(1, STRENGTHS_AT_ONCE // #weights)
  for first = 1, #weights, size do
    local part = { { first, first + size - 1 } }
    local smoothed = core.fused(grid.neighborhood, positions[part], positions, sigma, radius):matmul(totals)
    gb.div(smoothed[sums], smoothed[counts], { out = weights[part], mask = smoothed[counts]:gt(1e-290) })
  end
  return map
end

return steps
