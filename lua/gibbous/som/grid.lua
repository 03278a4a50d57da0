-- Where a map's units sit, and how strongly they pull one another.
local core = require "gibbous.core"
local gb = core.gb

local grid = {}

---@param rows integer
---@param cols integer
---@param device? string
---@return gibbous.Tensor positions units × 2
function grid.positions(rows, cols, device)
  local units = core.positions({ rows, cols }, device):flatten()
  return (gb.stack({ units // cols, units % cols }, 2) + 1):to "float64"
end

---The Gaussian neighbourhood, cut off past `radius`. Mirrors kernels/shared/som.h.
---@param from gibbous.Tensor a × 2 positions
---@param to gibbous.Tensor b × 2 positions
---@param sigma number
---@param radius number
---@return gibbous.Tensor strengths a × b
function grid.neighborhood(from, to, sigma, radius)
  local squared = (from[{ {}, { 1, 1 } }] - to[{ {}, 1 }]):square()
    + (from[{ {}, { 2, 2 } }] - to[{ {}, 2 }]):square()
  local spread = math.max(2.0 * sigma * sigma, 1e-300)
  return gb.where(squared:gt(1.0 * radius * radius), 0, (squared / -spread):exp())
end

return grid
