-- Sanger's rule: neuron i learns the i-th principal direction, from what the neurons before it leave.
local gb = require "gibbous"

local parser = require "argparse"("sanger.lua", "Finds the leading principal directions by Sanger's rule.")
parser:option("--components", "How many directions.", 6, tonumber)
parser:option("--dim", "Inputs.", 100, tonumber)
parser:option("--steps", "Samples in an epoch.", 10000, tonumber)
parser:option("--epochs", "Epochs, each with fresh samples.", 10, tonumber)
parser:option("--rate", "The first epoch's rate; epoch e uses rate / e.", 0.01, tonumber)
parser:option("--seed", "The random seed.", 1, tonumber)
local options = parser:parse()
gb.manual_seed(options.seed)

-- The rows of a reflection are orthonormal. The deviation along each is 0.8 of that along the one before.
local mirror = gb.randn(options.dim)
local directions = gb.eye(options.dim) - mirror:outer(mirror) * (2 / mirror:sum_squares())
local deviations = 0.8 ^ gb.range(0.0, options.dim - 1)
local truth = directions:block(1, options.components, 1, options.dim)

local w = gb.randn(options.components, options.dim) / math.sqrt(options.dim)

---@return number cosine the least, between a neuron and its own direction
local function alignment()
  return ((w * truth):sum(2) / w:norm2(2)):abs():min()
end

local before, bar = alignment(), gb.progress(options.epochs)
for epoch = 1, options.epochs do
  local samples = (gb.randn(options.steps, options.dim) * deviations):matmul(directions)
  local rate = options.rate / epoch
  gb.scan(function(x)
    local y = w:matmul(x):unsqueeze(2)
    w:add_(rate * y * (x - (y * w):cumsum(1)))
  end, samples)
  gb.synchronize()
  bar:update()
end
print(("least cosine to the true principal directions: %.4f -> %.4f"):format(before, alignment()))
