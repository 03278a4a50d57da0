-- A restricted Boltzmann machine trained by one step of contrastive divergence, on Fashion-MNIST.
local gb = require "gibbous"

local parser = require "argparse"("rbm.lua", "Trains a restricted Boltzmann machine by CD-1.")
parser:option("--data", "Fashion-MNIST's folder.", "/usr/share/datasets/fashion-mnist")
parser:option("--images", "How many to train on.", 60000, tonumber)
parser:option("--hidden", "Hidden units.", 512, tonumber)
parser:option("--batch", "Images in a step.", 128, tonumber)
parser:option("--epochs", "Epochs.", 10, tonumber)
parser:option("--rate", "The learning rate.", 0.05, tonumber)
parser:option("--seed", "The random seed.", 1, tonumber)
local options = parser:parse()
gb.manual_seed(options.seed)

local train = gb.load(options.data .. "/train-images-idx3-ubyte.gz")[{ { 1, options.images } }]:flatten(2) / 255
local test = gb.load(options.data .. "/t10k-images-idx3-ubyte.gz"):flatten(2) / 255
assert(#train >= options.batch, "--batch must not exceed the number of images")

local w = gb.randn(784, options.hidden) * 0.01
local visible_bias, hidden_bias = gb.zeros(784), gb.zeros(options.hidden)

---@param visible gibbous.Tensor
---@return gibbous.Tensor
local function up(visible)
  return (visible:matmul(w) + hidden_bias):sigmoid()
end

---@param hidden gibbous.Tensor
---@return gibbous.Tensor
local function down(hidden)
  return (hidden:matmul(w:t()) + visible_bias):sigmoid()
end

---@param rows gibbous.Tensor
local function step(rows)
  local data = train[rows]
  local hidden = up(data)
  local dream = down(hidden:bernoulli())
  local dream_hidden = up(dream)
  local rate = options.rate / options.batch
  data:t():matmul(hidden, { out = w, alpha = rate, beta = 1 })
  dream:t():matmul(dream_hidden, { out = w, alpha = -rate, beta = 1 })
  visible_bias:add_(rate * (data - dream):sum(1))
  hidden_bias:add_(rate * (hidden - dream_hidden):sum(1))
end

---@return number
local function reconstruction_error()
  return (down(up(test)) - test):square():mean()
end

local before, bar = reconstruction_error(), gb.progress(options.epochs)
for _ = 1, options.epochs do
  gb.scan(step, gb.randperm(#train)[{ { 1, #train - #train % options.batch } }]:reshape(-1, options.batch))
  gb.synchronize()
  bar:update()
end
print(("squared error of a reconstructed test pixel: %.4f -> %.4f"):format(before, reconstruction_error()))
