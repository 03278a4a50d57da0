-- Where a map's units sit, and how strongly they pull one another. Mirrors kernels/shared/som.h.
local core = require "gibbous.core"
local gb = core.gb

local SLACK = 1 + 1e-9 -- hexagonal distances are rounded

local grid = {
  NEIGHBORHOODS = { "gaussian", "bubble", "triangle", "mexican_hat" },
  TOPOLOGIES = { "rectangular", "hexagonal" },
}

---@param map gibbous.Som
---@return number
local function row_height(map)
  return map.topology == "hexagonal" and math.sqrt(3) / 2 or 1
end

---Adjacent units are 1 apart. A hexagonal grid's even rows are half a unit to the right.
---@param map gibbous.Som
---@param device? string
---@return gibbous.Tensor positions units × 2
function grid.positions(map, device)
  local units = core.positions({ map.rows, map.cols }, device):flatten()
  local rows, cols = (units // map.cols):to "float64", (units % map.cols):to "float64"
  return gb.stack({ rows * row_height(map), map.topology == "hexagonal" and cols + rows % 2 / 2 or cols }, 2)
    + 1
end

---@param map gibbous.Som
---@return number height after which the grid wraps, or infinity
---@return number width
function grid.periods(map)
  return map.toroidal and map.rows * row_height(map) or math.huge, map.toroidal and map.cols or math.huge
end

---@param map gibbous.Som
---@param from gibbous.Tensor positions, along the last axis
---@param to gibbous.Tensor which broadcast with them
---@return gibbous.Tensor
function grid.squared_distances(map, from, to)
  local squares = {}
  for i, period in ipairs { grid.periods(map) } do
    local gap = (core.narrow(from, -1, i, 1):squeeze(-1) - core.narrow(to, -1, i, 1):squeeze(-1)):abs()
    squares[i] = gap:minimum(period - gap):square()
  end
  return squares[1] + squares[2]
end

---Whether two different units share an edge, or with `corners` at least a corner.
---@param map gibbous.Som
---@param from gibbous.Tensor
---@param to gibbous.Tensor
---@param corners? boolean
---@return gibbous.Tensor
function grid.adjacent(map, from, to, corners)
  local squared = grid.squared_distances(map, from, to)
  return squared:gt(0.5) & squared:lt(corners and 2.5 or 1.5)
end

-- Each takes the squared distance over sigma squared.
---@type table<string, fun(scaled: gibbous.Tensor): gibbous.Tensor>
local SHAPES = {
  gaussian = function(scaled)
    return (scaled / -2):exp()
  end,
  bubble = function(scaled)
    return scaled:le(SLACK):to "float64"
  end,
  triangle = function(scaled)
    return (1 - scaled:sqrt()):relu()
  end,
  mexican_hat = function(scaled)
    return (scaled / -2):exp() * (1 - scaled:minimum(1500))
  end,
}

---@param map gibbous.Som
---@param from gibbous.Tensor a × 2 positions
---@param to gibbous.Tensor b × 2 positions
---@param sigma number
---@param radius number
---@return gibbous.Tensor strengths a × b
function grid.neighborhood(map, from, to, sigma, radius)
  local squared = grid.squared_distances(map, from:unsqueeze(2), to)
  local strengths = SHAPES[map.neighborhood](squared / math.max(1.0 * sigma * sigma, 1e-300))
  return gb.where(squared:gt(SLACK * radius * radius), 0, strengths)
end

return grid
