-- What every method of a map checks or borrows.
local check = require "gibbous.check"
local core = require "gibbous.core"
local gb = core.gb

local state = { metatable = { __name = "gibbous.Som" } }

---The weights, which a script may have replaced.
---@param map any
---@return gibbous.Tensor
function state.weights(map)
  if getmetatable(map) ~= state.metatable then
    core.expected(map, "self", "a map from gb.som.new (call it with a colon)")
  end
  local weights, units = check.float(map.weights, "map.weights"), map.rows * map.cols
  if weights:ndim() ~= 2 or #weights ~= units or weights:size(2) ~= map.dim then
    core.expected(weights, "map.weights", ("of shape %dx%d"):format(units, map.dim))
  end
  return weights
end

---The units' positions, beside the weights.
---@param map gibbous.Som
---@return gibbous.Tensor
function state.grid(map)
  local weights = state.weights(map)
  if check.ndim(map.grid, "map.grid", 2):size(2) ~= 2 or #map.grid ~= #weights then
    core.expected(map.grid, "map.grid", ("of shape %dx2"):format(#weights))
  end
  return map.grid:to(weights:device(), "float64")
end

---Rows of samples in the map's type: finite, but for the NaN that it may ignore. Waits.
---@param map gibbous.Som
---@param X any
---@param least integer rows
---@param what? string
---@return gibbous.Tensor
function state.samples(map, X, least, what)
  local weights = state.weights(map)
  what = what or "X"
  if check.ndim(X, what, 2):size(2) ~= map.dim then
    check.fail(
      "%s must have %d columns (the map's dim), got shape %s",
      what,
      map.dim,
      check.describe(X:shape())
    )
  elseif #X < least then
    check.fail("%s must have at least %d row, got %d", what, least, #X)
  end
  check.together(weights, X)
  X = X:to(weights:dtype())
  if map.missing == "error" then
    return check.finite_rows(X, what)
  elseif X:isnan():all(2):any() then
    check.fail("%s must have a number in each row, got only NaN in row %d", what, X:isnan():all(2):argmax())
  elseif X:has_inf() or #X > 0 and X:abs():nanmax() > 1e150 then
    check.finite_rows(gb.where(X:isnan(), 0, X), what)
  end
  return X
end

---Calls a random function with the map's generator in place of the global one.
---@param map gibbous.Som
---@param draw function
---@param ... any
---@return gibbous.Tensor
function state.draw(map, draw, ...)
  local global = gb.rng_state()
  local _ <close> = setmetatable({}, {
    __close = function()
      gb.set_rng_state(global)
    end,
  })
  gb.set_rng_state(map.generator)
  local draws = draw(...)
  map.generator = gb.rng_state()
  return draws
end

return state
