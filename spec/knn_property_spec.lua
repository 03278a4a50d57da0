local check = require "spec.support.neighbors"
local h = require "spec.support.helpers"

local function pick(list)
  return list[math.random(#list)]
end

-- At, and beside, the edges of runs, slabs, tiles and blocks.
local function awkward(edges)
  return math.max(pick(edges) + math.random(-1, 1), 1)
end

-- Each returns a function that makes the cells of points and of queries.
local DISTRIBUTIONS = {
  function()
    local shift, scale = pick { 0, 1e3, -1e6 }, pick { 1, 1e-3, 50 }
    return function()
      return shift + scale * h.gaussian()
    end
  end,
  function() -- clusters, mixed or one after another
    local spread, length = pick { 10, 1e3, 1e6 }, pick { 1, 200 }
    return function(i, j)
      return (i // length % 5 * (j + 2) % 7) * spread + h.gaussian()
    end
  end,
  function() -- a lattice, full of ties and duplicates
    local top = pick { 0, 1, 3, 255 }
    return function()
      return math.random(0, top)
    end
  end,
  function()
    return function(_, j)
      return h.gaussian() * 10.0 ^ (j % 9 * 2 - 8)
    end
  end,
  function()
    return function()
      return math.random(2000) == 1 and -9999 or h.gaussian() / (1e-3 + math.random())
    end
  end,
  function() -- along a curve, in order, so that the nearest share a group
    return function(i, j)
      return math.sin(i / 300 + j) + 1e-4 * h.gaussian()
    end
  end,
}

h.each_device("exact neighbours, for random sizes and distributions,", function()
  for seed = 1, 60 do
    it("equal brute force with seed " .. seed, function()
      math.randomseed(seed)
      local d = awkward { 1, 2, 4, 16, 32, 64, 128, 257, 1024, 3000 }
      local n = math.min(awkward { 2, 16, 64, 128, 256, 1024, 4096, 20000 }, 60000 // d)
      local m = math.min(awkward { 1, 16, 128, 256, 1025, 4200 }, 40000 // d)
      local cell, reach = pick(DISTRIBUTIONS)(), pick { 1, 1, 1, 30, 1e5 }
      local queries = (n == 1 or n > 5000 or math.random(5) > 1)
          and h.matrix(m, d, function(i, j)
            return cell(i, j) * (i % 3 == 0 and reach or 1)
          end)
        or nil
      local k = math.min(pick { 1, 1, 2, 3, 10, 33, m < 300 and n or 5 }, queries and n or n - 1)
      local metric = pick { "euclidean", "euclidean", "euclidean", "manhattan", "chebyshev" }
      check(h.matrix(n, d, cell), queries, k, pick { "float32", "float32", "float64" }, 7, metric)
    end)
  end
end)
