-- Correlates, maps and classifies Fashion-MNIST. Usage: gibbous scripts/demo.lua [DIR]
local gb = require "gibbous"
local dir = arg[1] or "/usr/share/datasets/fashion-mnist"

local function stage(name, work)
  print(("%s took %.3f s\n"):format(name, gb.time(work)))
end

local train, labels, test, answers
stage("loading", function()
  print(("device: %s (%s)"):format(gb.device(), gb.device_description()))
  train = gb.load(dir .. "/train-images-idx3-ubyte.gz"):reshape(-1, 784)
  labels = gb.load(dir .. "/train-labels-idx1-ubyte.gz")
  test = gb.load(dir .. "/t10k-images-idx3-ubyte.gz"):reshape(-1, 784)
  answers = gb.load(dir .. "/t10k-labels-idx1-ubyte.gz")
end)

stage("correlating", function()
  for _, other in ipairs { 407, 434, 420, 1 } do -- beside, below, at the edge, in the corner
    print(("pixels 406 and %3d: r = %.6f"):format(other, gb.pearson(train[{ {}, 406 }], train[{ {}, other }])))
  end
end)

stage("mapping", function()
  local images = train / 255
  local map = gb.som.new { rows = 20, cols = 20, dim = 784, seed = 1 }
  map:train(images, { epochs = 15, sigma = { 8, 0.6 } })
  gb.save("prototypes.png", map.weights:reshape(20, 20, 28, 28):permute(1, 3, 2, 4):reshape(560, 560))
  print(("20 x 20 map: quantization error %.3f; see prototypes.png"):format(map:quantization_error(images)))
end)

stage("classifying", function()
  local predicted = gb.knn.new({ k = 5 }):fit(train, labels):predict(test)
  print(
    ("%d images by their 5 nearest of %d: accuracy %.4f"):format(#test, #train, predicted:eq(answers):mean())
  )
end)
