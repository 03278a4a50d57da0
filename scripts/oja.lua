-- Oja's rule: each neuron's weights turn toward the first principal direction of its input.
local gb = require "gibbous"

local parser = require "argparse"("oja.lua", "Finds the first principal direction by Oja's rule.")
parser:option("--neurons", "Independent neurons.", 64, tonumber)
parser:option("--dim", "Inputs to each.", 784, tonumber)
parser:option("--steps", "Samples in an epoch.", 10000, tonumber)
parser:option("--epochs", "Epochs, each with fresh samples.", 10, tonumber)
parser:option("--rate", "The first epoch's rate; epoch e uses rate / e.", 0.002, tonumber)
parser:option("--seed", "The random seed.", 1, tonumber)
local options = parser:parse()
gb.manual_seed(options.seed)

-- Samples vary three times as much along one direction as the noise does in all the others together.
local direction = gb.randn(options.dim)
direction:div_(direction:norm2())

local w = gb.randn(options.neurons, options.dim) / math.sqrt(options.dim)

---@return number cosine between the true direction and the neuron farthest from it
local function alignment()
  return (w:matmul(direction) / w:norm2(2)):abs():min()
end

local before, bar = alignment(), gb.progress(options.epochs)
for epoch = 1, options.epochs do
  local samples = gb.randn(options.steps, 1) * math.sqrt(3) * direction
  samples:add_normal_(1 / math.sqrt(options.dim))
  local rate = options.rate / epoch
  gb.scan(function(x)
    local y = w:matmul(x):unsqueeze(2)
    w:add_(rate * y * (x - y * w))
  end, samples)
  gb.synchronize()
  bar:update()
end
print(("least cosine to the first principal direction: %.4f -> %.4f"):format(before, alignment()))
