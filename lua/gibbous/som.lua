-- gb.som: self-organising maps. The methods are in som/: steps, initialize, train, views and file.
local check = require "gibbous.support.check"
local core = require "gibbous.core"
local file = require "gibbous.som.file"
local publish = require "gibbous.support.publish"
local state = require "gibbous.som.state"
local gb = core.gb

---@class gibbous.Som
---@field generator { seed: integer, calls: integer } the map's own
---@field may_widen boolean no dtype was asked for
---@field laid_out { grid: gibbous.Tensor, rows: integer, cols: integer, topology: string } what the grid was made for
---@field untouched? gibbous.Tensor the first weights, to tell whether anyone has set others
---@field position? { mode: string, total: integer, done: integer, calls: integer } how far train has got

local som = {}

---A map with weights drawn uniformly from [0, 1).
---@param options gibbous.SomOptions
---@return gibbous.Som
function som.new(options)
  options =
    check.options(options, "rows, cols, dim, topology, toroidal, neighborhood, missing, seed, dtype, device")
  local map = setmetatable({
    seed = check.integer(options.seed or core.random_bits({ device = "cpu" }):item(), "seed"),
    device = options.device and core.device_name(options.device),
  }, state.metatable)
  state.settle(map, options)
  local placement =
    { dtype = check.choice(options.dtype, "dtype", { "float32", "float64" }), device = options.device }
  map.may_widen = options.dtype == nil
  map.generator = { seed = map.seed, calls = 0 }
  state.lay_out(map, options.device)
  map.weights = state.draw(map, gb.rand, { #map.grid, map.dim }, placement)
  map.untouched = map.weights:clone()
  return map
end

---@param path string from map:save
---@param options? { device?: string }
---@return gibbous.Som
function som.load(path, options)
  return file.load(som.new, path, check.options(options, "device").device)
end

local methods =
  { init = require "gibbous.som.initialize", train = require "gibbous.som.train", save = file.save }
state.metatable.__index = {}
for _, part in ipairs { require "gibbous.som.steps", require "gibbous.som.views", methods } do
  publish.table("gb.som:", part, false, state.metatable.__index)
end

state.metatable.__tostring = core.public("gb.som", function(map)
  local weights = state.weights(map)
  return ("[%dx%d %s map of %d columns, %s on %s]"):format(
    map.rows,
    map.cols,
    map.topology,
    map.dim,
    weights:dtype(),
    weights:device()
  )
end)

return publish.table("gb.som.", som)
