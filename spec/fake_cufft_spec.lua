-- How a GPU keeps cuFFT's plans, on the fake of spec/support/fake_cuda.c. It needs only the toolkit.
local h = require "spec.support.helpers"

if not h.with_toolkit "cuFFT's plans on a fake GPU #process" then
  return
end

describe("cuFFT's plans #process", function()
  local path = h.temporary_folder()

  lazy_setup(function()
    for _, version in ipairs { 11, 12 } do -- of CUDA 12 and 13
      h.shell(("ln -s %s/spec/fake_cuda.so %s"):format(h.quote(h.build), h.quote(path("libcufft.so." .. version))))
    end
  end)

  local function run(code)
    local libraries = h.quote(path "" .. ":" .. h.build .. "/spec/fake-gpu")
    local prelude = [[
      local fake = require "fake_cuda"
      local function transform(n) return gb.fft.rfft(gb.empty(2, 2 * n)) end
      local function show() io.write(fake.held().plan or 0, " plans ", fake.held().graph or 0, " graphs; ") end
    ]]
    local command = "env GIBBOUS_DEVICE= FAKE_CHIPS=90 LD_LIBRARY_PATH=%s:$LD_LIBRARY_PATH %s/bin/gibbous -e %s"
    local output, status = h.shell(command:format(libraries, h.quote(h.build), h.quote(prelude .. code)))
    assert(status == 0, output)
    return output
  end

  it("are used again, and released with the cache and the device", function()
    local code = "for n = 1, 30 do transform(2 + n % 3) end show() gb.empty_cache() show() gb.shutdown() show()"
    assert.equal("3 plans 0 graphs; 1 plans 0 graphs; 0 plans 0 graphs; ", run(code))
  end)

  it("are at most 64", function()
    local code = "for n = 2, 65 do transform(n) end show() transform(66) show()"
    assert.equal("64 plans 0 graphs; 33 plans 0 graphs; ", run(code))
  end)

  it("outlast the graphs that use them", function()
    local code = [[
      local x = gb.empty(200)
      gb.scan(function()
        for n = 2, 71 do x:select(n):copy_(gb.fft.rfft(x:narrow(1, 2 * n)):select(1)) end
      end, 20)
      show()
      transform(200)
      show()]]
    assert.equal("70 plans 1 graphs; 33 plans 0 graphs; ", run(code))
  end)
end)
