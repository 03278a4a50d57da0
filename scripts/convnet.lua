-- A network of two convolution and pooling stages and two dense layers, trained on Fashion-MNIST by Adam.
local gb = require "gibbous"
local nn = gb.nn

local parser = require "argparse"("convnet.lua", "Trains a small convolutional network.")
parser:option("--data", "Fashion-MNIST's folder.", "/usr/share/datasets/fashion-mnist")
parser:option("--images", "How many to train on.", 60000, tonumber)
parser:option("--tests", "How many to test on.", 10000, tonumber)
parser:option("--filters", "Filters in the first stage; the second has twice as many.", 16, tonumber)
parser:option("--hidden", "Units in the first dense layer.", 128, tonumber)
parser:option("--batch", "Images in a step.", 64, tonumber)
parser:option("--epochs", "Epochs.", 3, tonumber)
parser:option("--rate", "The first learning rate, which falls evenly to 0.", 0.003, tonumber)
parser:option("--seed", "The random seed.", 1, tonumber)
local options = parser:parse()
gb.manual_seed(options.seed)

---@param name string
---@param count integer
---@return gibbous.Tensor images (N, 1, 28, 28)
---@return gibbous.Tensor classes from 1
local function load(name, count)
  local images = gb.load(("%s/%s-images-idx3-ubyte.gz"):format(options.data, name))[{ { 1, count } }]
  local labels = gb.load(("%s/%s-labels-idx1-ubyte.gz"):format(options.data, name))[{ { 1, count } }]
  return images:unsqueeze(2) / 255, labels + 1
end

local train, classes = load("train", options.images)
local test, answers = load("t10k", options.tests)
local targets = classes:one_hot(10)
assert(#train >= options.batch, "--batch must not exceed the number of images")

---@class convnet.Layer
---@field w gibbous.Tensor a row for each unit or filter
---@field bias gibbous.Tensor
---@field states table[] Adam's, for each of them

---@param shape integer[]
---@return convnet.Layer
local function new_layer(shape)
  local w = gb.randn(shape)
  local bias = gb.zeros(#shape == 4 and { #w, 1, 1 } or { #w })
  return { w = w * math.sqrt(2 / w[1]:numel()), bias = bias, states = { {}, {} } }
end

local SAME = { padding = 1 }
local first, second =
  new_layer { options.filters, 1, 3, 3 }, new_layer { 2 * options.filters, options.filters, 3, 3 }
local dense, output =
  new_layer { options.hidden, 2 * options.filters * 7 * 7 }, new_layer { 10, options.hidden }

---The bias and the rectifier commute with the maximum, and cost a quarter as much after it.
---@param layer convnet.Layer
---@param x gibbous.Tensor
---@return { x: gibbous.Tensor, maps: gibbous.Tensor, y: gibbous.Tensor }
local function stage(layer, x)
  local maps = nn.conv2d(x, layer.w, SAME)
  return { x = x, maps = maps, y = (nn.max_pool2d(maps, 2) + layer.bias):relu() }
end

---@param images gibbous.Tensor
---@return gibbous.Tensor scores
---@return gibbous.Tensor hidden
---@return table[] stages
local function forward(images)
  local low = stage(first, images)
  local high = stage(second, low.y)
  local hidden = (high.y:flatten(2):matmul(dense.w:t()) + dense.bias):relu()
  return hidden:matmul(output.w:t()) + output.bias, hidden, { low, high }
end

---@param rows gibbous.Tensor
---@param rate gibbous.Tensor
local function step(rows, rate)
  local function update(layer, w_gradient, bias_gradient)
    gb.optim.adam_step(layer.w, w_gradient, layer.states[1], { rate = rate })
    gb.optim.adam_step(layer.bias, bias_gradient:reshape(layer.bias:shape()), layer.states[2], { rate = rate })
  end
  -- Each takes the gradient for a layer's output, updates the layer, and returns the gradient for its input.
  local function dense_back(layer, x, delta)
    local below = delta:matmul(layer.w)
    update(layer, delta:t():matmul(x), delta:sum(1))
    return below
  end
  local function stage_back(layer, seen, delta)
    local active = delta:reshape(seen.y:shape()) * seen.y:gt(0)
    local maps = nn.max_pool2d_backward(active, seen.maps, 2)
    local below = layer ~= first and nn.conv2d_backward_input(maps, seen.x, layer.w, SAME)
    update(layer, nn.conv2d_backward_weight(maps, seen.x, layer.w, SAME), active:sum { 1, 3, 4 })
    return below
  end

  local scores, hidden, stages = forward(train[rows])
  local delta = dense_back(output, hidden, (scores:softmax() - targets[rows]) / #rows)
  delta = dense_back(dense, stages[2].y:flatten(2), delta * hidden:gt(0))
  stage_back(first, stages[1], stage_back(second, stages[2], delta))
end

---@return number
local function accuracy()
  local guesses = test:split(500)
  for i, images in ipairs(guesses) do
    guesses[i] = forward(images):argmax(2)
  end
  return gb.cat(guesses):eq(answers):mean()
end

local steps = #train // options.batch
local rates = gb.linspace(options.rate, 0, options.epochs * steps):reshape(options.epochs, steps)
local before, bar = accuracy(), gb.progress(options.epochs)
for epoch = 1, options.epochs do
  gb.scan(step, gb.randperm(#train)[{ { 1, steps * options.batch } }]:reshape(steps, -1), rates[epoch])
  gb.synchronize()
  bar:update()
end
print(("accuracy on the test images: %.4f -> %.4f"):format(before, accuracy()))
