-- The rule of Bienenstock, Cooper and Munro: a response above a sliding threshold strengthens its inputs, and
-- one below weakens them, until each neuron answers to one pattern only.
local gb = require "gibbous"

local parser = require "argparse"("bcm.lua", "Makes neurons selective by the BCM rule.")
parser:option("--neurons", "Independent neurons.", 64, tonumber)
parser:option("--patterns", "Patterns to choose among.", 8, tonumber)
parser:option("--dim", "Inputs to each neuron.", 100, tonumber)
parser:option("--steps", "Presentations in an epoch.", 10000, tonumber)
parser:option("--epochs", "Epochs.", 10, tonumber)
parser:option("--rate", "The learning rate.", 0.001, tonumber)
parser:option("--memory", "Presentations that the threshold averages over.", 50, tonumber)
parser:option("--seed", "The random seed.", 1, tonumber)
local options = parser:parse()
gb.manual_seed(options.seed)

local patterns = gb.rand(options.patterns, options.dim) ^ 8 -- mostly near 0
patterns:div_(patterns:norm2(2, { keepdims = true }))

local w = gb.rand(options.neurons, options.dim) / math.sqrt(options.dim)
local threshold = gb.zeros(options.neurons)

---@return number share of a neuron's response that goes to its favourite pattern, on average
local function selectivity()
  local responses = w:matmul(patterns:t()):relu()
  return (responses:max(2) / responses:sum(2)):mean()
end

local before, bar = selectivity(), gb.progress(options.epochs)
for _ = 1, options.epochs do
  gb.scan(function(x)
    local y = w:matmul(x):relu()
    threshold:lerp_(y:square(), 1 / options.memory)
    w:add_((options.rate * y * (y - threshold)):outer(x))
  end, patterns[gb.randint(1, options.patterns, options.steps)])
  gb.synchronize()
  bar:update()
end
print(("share of the response to the favourite pattern: %.4f -> %.4f"):format(before, selectivity()))
