-- Models whose fields a script changes, and maps that diverge or fail to spread.
local gb = require "gibbous"
local h = require "spec.support.helpers"

h.each_device("a kNN model that is changed after fit", function()
  local function points()
    return gb.tensor { { 10, 10 }, { 1, 0 }, { 0, 3 } }
  end

  it("refuses until it is fitted again", function()
    local Q = gb.tensor { { 1, 1 } }
    for _, change in ipairs { { "euclidean", "cosine", 1 }, { "cosine", "manhattan", 2 } } do
      local model = gb.knn.new({ k = 1, metric = change[1] }):fit(points(), gb.range(1, 3))
      model.metric = change[2]
      h.fails("metric has changed since it was fitted", model.kneighbors, model, Q)
      h.fails("metric has changed since it was fitted", model.predict, model, Q)
      h.close(change[3], model:fit(points(), gb.range(1, 3)):predict(Q))
    end
    for field, value in pairs { dtype = "float64", task = "classify", distributed = true } do
      local model = gb.knn.new({ k = 1, task = "regress" }):fit(points(), points())
      model[field] = value
      h.fails(field .. " has changed since it was fitted", model.predict, model, Q)
    end
  end)

  it("follows the settings that its points do not depend on", function()
    local model = gb.knn.new({ k = 1 }):fit(points())
    model.metric, model.k = "manhattan", 2
    h.close({ 1, 3 }, (model:kneighbors(gb.tensor { { 1, 1 } })))
  end)
end)

h.each_device("a map that is changed", function()
  it("trains as one that was made so", function()
    local X = gb.rand(60, 2)
    for _, change in ipairs { { topology = "hexagonal" }, { rows = 2, cols = 6 }, { seed = 9 } } do
      local options = { rows = 4, cols = 3, dim = 2, seed = 1 }
      local changed = gb.som.new(options)
      for field, value in pairs(change) do
        changed[field], options[field] = value, value
      end
      local made = gb.som.new(options)
      h.close(made:train(X, { mode = "online" }).weights, changed:train(X, { mode = "online" }).weights)
      h.close(made:umatrix(), changed:umatrix())
    end
  end)

  it("refuses settings that new would", function()
    local map = gb.som.new { rows = 3, cols = 3, dim = 2, topology = "hexagonal" }
    map.toroidal = true
    h.fails("even for a hexagonal grid to wrap", map.umatrix, map)
  end)
end)

h.each_device("a map that diverges", function()
  local function corners()
    return gb.tensor { { 0, 0 }, { 0, 1 }, { 1, 0 }, { 1, 1 } }
  end
  local function new_map(neighborhood)
    return gb.som.new { rows = 5, cols = 5, dim = 2, neighborhood = neighborhood, seed = 1 }
  end

  it("is an error, and keeps weights near the data", function()
    for _, case in ipairs {
      { "mexican_hat", {} },
      { "mexican_hat", { mode = "online", steps = 5000 } },
      { "gaussian", { mode = "online", steps = 50, rate = 5 } },
    } do
      local map = new_map(case[1])
      h.fails("training diverged", map.train, map, corners(), case[2])
      assert.is_true((map.weights - 0.5):abs():max() <= 1.5)
    end
  end)

  it("keeps its weights when online steps overflow", function()
    local map = new_map "mexican_hat"
    local before = map.weights:clone()
    h.fails("training diverged", map.online_steps, map, gb.rand(5000, 2), { rate = 0.5, sigma = 1 })
    h.close(before, map.weights)
  end)

  it("trains with the radius that the error advises", function()
    local map = new_map("mexican_hat"):train(corners(), { sigma = { 2, 0.5 }, radius = { 2, 0.5 } })
    assert.is_true(map:quantization_error(corners()) < 0.01)
  end)
end)

h.each_device("a map of rows that lie on a line", function()
  it("uses all its units", function()
    local t = gb.rand(1000, 1)
    for _, X in ipairs { t, t + 1000, gb.cat({ t, t }, 2), gb.cat({ gb.full({ 1000, 1 }, 0.1), t, 3 - 2 * t }, 2) } do
      for _, dtype in ipairs { "float32", "float64" } do
        for _, cols in ipairs { 4, 6 } do
          local map = gb.som.new { rows = 4, cols = cols, dim = X:size(2), seed = 1, dtype = dtype }
          assert.equal(4 * cols, map:train(X):hits(X):gt(0):sum())
        end
      end
    end
  end)
end)
