-- Positions that do not fit in 32 bits.
local gb = require "gibbous"
local h = require "spec.support.helpers"
local image, nn = gb.image, gb.nn

h.each_device("indices", function(device)
  local COUNT = (1 << 31) + 10

  local function only_the_last()
    local x = gb.zeros(COUNT, { dtype = "uint8" })
    x[-1] = 1
    return x
  end

  it("in reductions reach past 2^31, whole or along an axis, fused or not #large", function()
    local x <close> = only_the_last()
    h.close({ COUNT, 1, COUNT, 1 }, { x:argmax(), x:sum(), x:argmax(1), x:sum(1) })
    local rows, columns = x:reshape(2, -1), x:reshape(-1, 2)
    h.close({ 1, COUNT // 2, 0, 1 }, { rows:argmax(2), rows:sum(2) })
    h.close({ 1, COUNT // 2, 0, 1 }, { columns:argmax(1), columns:sum(1) })
    local fused = gb.fuse(function()
      return (x * 3):argmax(1), (x * 3):sum(1)
    end)
    h.close({ COUNT, 3 }, { fused() })
  end)

  it("in maps, views and selections reach past 2^31 #large", function()
    local x <close> = only_the_last()
    local backward <close> = x:add_(2):flip()
    h.close({ 3, 2, 2 }, { backward[1], backward[2], backward[-1] })
    local ends = gb.tensor({ 1, COUNT - 1, COUNT }, h.I64)
    h.close({ 2, 2, 3 }, x[ends])
    x[ends] = gb.tensor { 7, 8, 9 }
    x:index_add_({ COUNT, COUNT }, 10)
    h.close({ 7, 29, 2, 8, 29 }, { x[{ { 1, -1, COUNT - 1 } }], x[{ { -3, -1 } }] })
  end)

  it("in a diagonal matrix reach its last slot, past 2^31 on a GPU #large", function()
    local n = device == "cpu" and 1000 or 1 << 28
    local matrix, v = gb.dia.new(n, n, { -8, -7, -6, -5, -4, -3, -2, -1, 0 }), gb.full(n, 2)
    matrix:sampled_matmul(v, v, { out = matrix }):set(-1, -1, 5)
    assert.same({ 74, 10 }, { matrix:matvec(v)[-1], matrix:matvec(v, { transpose = true })[-1] })
    matrix.values:free()
  end)

  it("in an image reach its far corner, past 2^31 pixels on a GPU #large", function()
    local side, corner = device == "cpu" and 1000 or 46400, { { -8, -1 }, { -8, -1 } }
    local x <close> = gb.zeros(side, side, { dtype = "uint8" })
    x[corner] = gb.randint(0, 255, { 8, 8 })
    for _, f in ipairs {
      image.gaussian_blur5,
      image.pyr_down,
      function(part)
        return image.shift(part, 0.5, -1.25)
      end,
    } do
      h.close(f(x[{ { -32, -1 }, { -32, -1 } }])[corner], f(x)[corner])
    end
    local line <close> = gb.ones(side * side // 2)
    h.close({ 7, 7, 6 }, image.separable_filter(line, { 1, 2, 4 }, 1)[{ { -3, -1 } }])
  end)

  if device ~= "cpu" then
    it("in convolution and pooling reach past 2^31 pixels #large", function()
      local side, options = 46400, { stride = 2 }
      local x <close>, w = gb.zeros(side, side), gb.tensor { { 1, 2 }, { 3, 4 } }
      x[{ -1, -1 }] = 5
      local function only_corner(expected, t)
        local _ <close> = t
        assert.same(expected, { t[{ -1, -1 }], t:sum() })
      end
      local convolve = gb.fuse(nn.conv2d)
      local y <close> = convolve(x, w, options)
      assert.truthy(convolve:explain():find "conv2d by unfold")
      only_corner({ 100, 100 }, nn.conv2d_backward_weight(y, x, w, options))
      only_corner({ 80, 200 }, nn.conv2d_backward_input(y, x, w, options))
      only_corner({ 5, 5 }, nn.max_pool2d(x, 2))
      only_corner({ 20, 20 }, nn.max_pool2d_backward(y, x, 2))
      only_corner({ 1.25, 1.25 }, nn.avg_pool2d(x, 2))
      only_corner({ 5, 20 }, nn.avg_pool2d_backward(y, x, 2))
    end)
  end
end)
