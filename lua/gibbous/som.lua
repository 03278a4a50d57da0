-- gb.som: self-organising maps. The methods are in som/: steps, initialize and train.
local check = require "gibbous.check"
local core = require "gibbous.core"
local grid = require "gibbous.som.grid"
local publish = require "gibbous.publish"
local state = require "gibbous.som.state"
local gb = core.gb

---@class gibbous.SomOptions
---@field rows integer
---@field cols integer
---@field dim integer
---@field topology? "rectangular"
---@field toroidal? false
---@field neighborhood? "gaussian"
---@field seed? integer by default, drawn from the global generator
---@field dtype? "float32"|"float64"
---@field device? string

---@class gibbous.Som: gibbous.SomOptions
---@field weights gibbous.Tensor units × dim, where unit = (row − 1)·cols + col
---@field grid gibbous.Tensor units × 2 in float64: each unit's row and column
---@field generator { seed: integer, calls: integer } the map's own
---@field untouched? gibbous.Tensor the first weights, to tell whether anyone has set others
---@field init function
---@field batch_step function
---@field online_steps function

local som = {}

---A map with weights drawn uniformly from [0, 1).
---@param options gibbous.SomOptions
---@return gibbous.Som
function som.new(options)
  options = check.options(options, "rows, cols, dim, topology, toroidal, neighborhood, seed, dtype, device")
  if check.flag(options.toroidal, "toroidal") then
    core.expected(true, "toroidal", "false")
  end
  local map = setmetatable({
    rows = check.integer(options.rows, "rows", 1),
    cols = check.integer(options.cols, "cols", 1),
    dim = check.integer(options.dim, "dim", 1),
    topology = check.choice(options.topology, "topology", { "rectangular" }),
    toroidal = false,
    neighborhood = check.choice(options.neighborhood, "neighborhood", { "gaussian" }),
    seed = check.integer(options.seed or core.random_bits({ device = "cpu" }):item(), "seed"),
  }, state.metatable)
  local placement =
    { dtype = check.choice(options.dtype, "dtype", { "float32", "float64" }), device = options.device }
  map.generator = { seed = map.seed, calls = 0 }
  map.grid = grid.positions(map.rows, map.cols, options.device)
  map.weights = state.draw(map, gb.rand, { #map.grid, map.dim }, placement)
  map.untouched = map.weights:clone()
  return map
end

state.metatable.__index = publish.table("gb.som:", (require "gibbous.som.steps"))
publish.table(
  "gb.som:",
  { init = require "gibbous.som.initialize", train = require "gibbous.som.train" },
  false,
  state.metatable.__index
)

return publish.table("gb.som.", som)
