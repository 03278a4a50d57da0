-- Two locally connected layers, whose weights are diagonal matrices, learn to remove noise from Fashion-MNIST.
local gb = require "gibbous"

local parser =
  require "argparse"("local_layer.lua", "Trains locally connected layers to remove noise from images.")
parser:option("--data", "Fashion-MNIST's folder.", "/usr/share/datasets/fashion-mnist")
parser:option("--images", "How many to train on.", 60000, tonumber)
parser:option("--size", "The side of a receptive field.", 5, tonumber)
parser:option("--maps", "Hidden maps.", 4, tonumber)
parser:option("--noise", "The noise's standard deviation.", 0.3, tonumber)
parser:option("--batch", "Images in a step.", 64, tonumber)
parser:option("--epochs", "Epochs.", 3, tonumber)
parser:option("--rate", "The learning rate.", 0.003, tonumber)
parser:option("--seed", "The random seed.", 1, tonumber)
parser:option("--out", "A file for the first layer, which gb.dia.load reads.")
local options = parser:parse()
gb.manual_seed(options.seed)

local train = gb.load(options.data .. "/train-images-idx3-ubyte.gz")[{ { 1, options.images } }]:flatten(2) / 255
local test = gb.load(options.data .. "/t10k-images-idx3-ubyte.gz")[{ { 1, 2000 } }]:flatten(2) / 255
assert(#train >= options.batch, "--batch must not exceed the number of images")

---@class script.Layer
---@field weights gibbous.Dia a row for each input, and a column for each output
---@field mask gibbous.Tensor 0 where a diagonal wraps around the image's edge
---@field bias gibbous.Tensor
---@field adam table[] the optimiser's state for the weights and the bias

---@param maps_in integer
---@param maps_out integer
---@return script.Layer
local function new_layer(maps_in, maps_out)
  local weights = gb.dia.local_filters(28, 28, options.size, maps_in, maps_out)
  local mask = weights:mask()
  weights.values:normal_(0, 0.5 / (options.size * math.sqrt(maps_in))):mul_(mask)
  return { weights = weights, mask = mask, bias = gb.zeros(weights.cols), adam = { {}, {} } }
end

local encoder, decoder = new_layer(1, options.maps), new_layer(options.maps, 1)

---@param layer script.Layer
---@param x gibbous.Tensor an image in each row
---@return gibbous.Tensor
local function forward(layer, x)
  return layer.weights:matmul(x:t(), { transpose = true }):t() + layer.bias
end

---@param layer script.Layer
---@param x gibbous.Tensor what it was given
---@param delta gibbous.Tensor the loss's gradient for what it gave
local function learn(layer, x, delta)
  local gradient = layer.weights:sampled_matmul(x:t(), delta:t()).values * layer.mask
  gb.optim.adam_step(layer.weights.values, gradient, layer.adam[1], { rate = options.rate })
  gb.optim.adam_step(layer.bias, delta:sum(1), layer.adam[2], { rate = options.rate })
end

---@param rows gibbous.Tensor
local function step(rows)
  local clean = train[rows]
  local noisy = clean:clone():add_normal_(options.noise)
  local hidden = forward(encoder, noisy):relu()
  local delta = (forward(decoder, hidden) - clean) / options.batch
  local hidden_delta = decoder.weights:matmul(delta:t()):t() * hidden:gt(0)
  learn(decoder, hidden, delta)
  learn(encoder, noisy, hidden_delta)
end

local noisy_test = test:clone():add_normal_(options.noise)

local bar = gb.progress(options.epochs)
for _ = 1, options.epochs do
  gb.scan(step, gb.randperm(#train)[{ { 1, #train - #train % options.batch } }]:reshape(-1, options.batch))
  gb.synchronize()
  bar:update()
end
local cleaned = forward(decoder, forward(encoder, noisy_test):relu())
local before, after = (noisy_test - test):square():mean(), (cleaned - test):square():mean()
print(("squared error of a noisy test pixel: %.4f -> %.4f"):format(before, after))
if options.out then
  encoder.weights:save(options.out)
end
