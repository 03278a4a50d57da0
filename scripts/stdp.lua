-- Spike-timing-dependent plasticity in leaky integrate-and-fire neurons, at 1 ms a step. Half of the inputs tend
-- to fire together. They cause spikes, so their synapses strengthen while the others weaken.
local gb = require "gibbous"

local parser = require "argparse"("stdp.lua", "Lets correlated inputs win by STDP.")
parser:option("--neurons", "Output neurons.", 64, tonumber)
parser:option("--inputs", "Input neurons, each firing at 20 Hz.", 200, tonumber)
parser:option("--seconds", "Simulated time.", 60, tonumber)
parser:option("--correlation", "Between two inputs of the first half.", 0.1, tonumber)
parser:option("--rate", "The most that one pair of spikes adds to a weight in 0..1.", 0.01, tonumber)
parser:option("--seed", "The random seed.", 1, tonumber)
local options = parser:parse()
gb.manual_seed(options.seed)

local STEPS, FIRING, DECAY, DEPRESSION = 1000, 0.02, math.exp(-1 / 20), 1.1
local threshold = 0.2 * options.inputs
local together = gb.range(1, options.inputs):le(options.inputs // 2)

---@return gibbous.Tensor spikes a second of them: steps × inputs
local function input_spikes()
  local own, shared = gb.bernoulli(FIRING, { STEPS, options.inputs }), gb.bernoulli(FIRING, { STEPS, 1 })
  return gb.where(together & gb.rand_like(own):lt(math.sqrt(options.correlation)), shared, own)
end

local w = gb.rand(options.neurons, options.inputs)
local voltage = gb.zeros(options.neurons)
local input_trace, output_trace = gb.zeros(options.inputs), gb.zeros(options.neurons)

---@param spikes gibbous.Tensor
local function millisecond(spikes)
  local charged = DECAY * voltage + w:matmul(spikes)
  local fired = charged:gt(threshold)
  input_trace:copy_(DECAY * input_trace + spikes)
  w:add_(options.rate * (fired:outer(input_trace) - DEPRESSION * output_trace:outer(spikes))):clamp_(0, 1)
  output_trace:copy_(DECAY * output_trace + fired)
  voltage:copy_(gb.where(fired, 0, charged))
end

---@return number
local function advantage()
  return w[{ {}, together }]:mean() - w[{ {}, ~together }]:mean()
end

local before, bar = advantage(), gb.progress(options.seconds)
for _ = 1, options.seconds do
  gb.scan(millisecond, input_spikes())
  gb.synchronize()
  bar:update()
end
print(("mean weight of the correlated inputs above the others': %.4f -> %.4f"):format(before, advantage()))
