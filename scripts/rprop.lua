-- A perceptron network with one hidden layer, trained on all of Fashion-MNIST at once by rprop.
local gb = require "gibbous"

local parser = require "argparse"("rprop.lua", "Trains a perceptron network by rprop.")
parser:option("--data", "Fashion-MNIST's folder.", "/usr/share/datasets/fashion-mnist")
parser:option("--images", "How many to train on.", 60000, tonumber)
parser:option("--hidden", "Hidden units.", 128, tonumber)
parser:option("--epochs", "Steps, each on every image.", 200, tonumber)
parser:option("--decay", "Weight decay.", 1e-4, tonumber)
parser:option("--seed", "The random seed.", 1, tonumber)
local options = parser:parse()
gb.manual_seed(options.seed)

---@param name string
---@param count integer
---@return gibbous.Tensor images
---@return gibbous.Tensor classes from 1
local function load(name, count)
  local images = gb.load(("%s/%s-images-idx3-ubyte.gz"):format(options.data, name))[{ { 1, count } }]
  local labels = gb.load(("%s/%s-labels-idx1-ubyte.gz"):format(options.data, name))[{ { 1, count } }]
  return images:flatten(2) / 255, labels + 1
end

local train, classes = load("train", options.images)
local test, answers = load("t10k", -1)
local mean, targets = train:mean(1), classes:one_hot(10)
train, test = train - mean, test - mean

local w1, b1 = gb.randn(784, options.hidden) / math.sqrt(784), gb.zeros(options.hidden)
local w2, b2 = gb.randn(options.hidden, 10) / math.sqrt(options.hidden), gb.zeros(10)
local states = { {}, {}, {}, {} }

---@param x gibbous.Tensor
---@return gibbous.Tensor scores
---@return gibbous.Tensor hidden
local function forward(x)
  local hidden = (x:matmul(w1) + b1):tanh()
  return hidden:matmul(w2) + b2, hidden
end

local step = gb.fuse(function()
  local scores, hidden = forward(train)
  local output_error = (scores:softmax() - targets) / #train
  local hidden_error = output_error:matmul(w2:t()) * hidden:tanh_grad()
  gb.optim.rprop_step(w1, train:t():matmul(hidden_error), states[1], { step = 0.001, decay = options.decay })
  gb.optim.rprop_step(w2, hidden:t():matmul(output_error), states[2], { decay = options.decay })
  gb.optim.rprop_step(b1, hidden_error:sum(1), states[3])
  gb.optim.rprop_step(b2, output_error:sum(1), states[4])
end)

---@return number
local function accuracy()
  return forward(test):argmax(2):eq(answers):mean()
end

local before, bar = accuracy(), gb.progress(options.epochs)
for _ = 1, options.epochs do
  step()
  gb.synchronize()
  bar:update()
end
print(("accuracy on the test images: %.4f -> %.4f"):format(before, accuracy()))
