-- Neural gas (Martinetz and Schulten): every unit moves toward each sample, by less the more units are nearer.
local gb = require "gibbous"

local parser = require "argparse"("neural_gas.lua", "Spreads units over a ring by neural gas.")
parser:option("--units", "Units.", 100, tonumber)
parser:option("--steps", "Samples in all.", 40000, tonumber)
parser:option("--rate", "The first and the last learning rate.", nil, tonumber):args(2)
parser:option("--reach", "The first and the last reach, in ranks.", nil, tonumber):args(2)
parser:option("--seed", "The random seed.", 1, tonumber)
local options = parser:parse()
gb.manual_seed(options.seed)

---@param count integer
---@return gibbous.Tensor points between two circles
local function ring(count)
  local points = gb.randn(count, 2)
  return points / points:norm2(2, { keepdims = true }) * gb.empty(count, 1):uniform_(0.8, 1)
end

---@param ends number[]
---@return gibbous.Tensor values one for each step, falling geometrically
local function schedule(ends)
  return ends[1] * (ends[2] / ends[1]) ^ gb.linspace(0, 1, options.steps)
end

local samples, test = ring(options.steps), ring(10000)
local rates, reaches = schedule(options.rate or { 0.5, 0.005 }), schedule(options.reach or { 10, 0.01 })
local units = gb.randn(options.units, 2) * 0.01

---@param x gibbous.Tensor
---@param rate gibbous.Tensor
---@param reach gibbous.Tensor
local function step(x, rate, reach)
  local nearest_first = (units - x):sum_squares(2):argsort()
  local ranks = nearest_first:argsort() - 1 -- how many units are nearer
  units:lerp_(x, rate * (-ranks / reach):exp():unsqueeze(2))
end

---@return number
local function quantization_error()
  return gb.knn.search(units, test, 1):mean()
end

local before, bar = quantization_error(), gb.progress(options.steps)
for first = 1, options.steps, 2000 do
  local part = { { first, first + 1999 } }
  gb.scan(step, samples[part], rates[part], reaches[part])
  gb.synchronize()
  bar:update(2000)
end
print(("mean distance to the nearest unit: %.4f -> %.4f"):format(before, quantization_error()))
