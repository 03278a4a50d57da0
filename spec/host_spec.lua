local h = require "spec.support.helpers"

describe("the executable #process", function()
  local path = h.temporary_folder()

  it("runs a script with its arguments, as lua does", function()
    h.write(path "a.lua", "#!/usr/bin/env gibbous\nprint(arg[0]:match 'a.lua$', arg[-1], #arg, gb, ...)")
    assert.same(
      { "a.lua\t-W\t2\tnil\t-e\ttwo words\n", 0 },
      { h.gibbous("-W " .. path "a.lua" .. " -e 'two words'") }
    )
  end)

  it("runs code with gb loaded, in order, and standard input", function()
    assert.same(
      { "6.0\n", 0 },
      { h.gibbous "--device cpu -e 'x = gb.ones(3)' -l m=math -e 'print(m.abs(x:sum() * -2))'" }
    )
    h.write(path "b.lua", "print(...)")
    assert.same({ "1\t2\n", 0 }, { h.gibbous("- 1 2 <" .. path "b.lua") })
    assert.same({ "\n", 0 }, { h.gibbous("<" .. path "b.lua") })
  end)

  it("exits with the script's status, or 1 after an error", function()
    assert.same({ "", 7 }, { h.gibbous "-e 'os.exit(7)'" })
    h.write(
      path "c.lua",
      "local gb = require 'gibbous'\nlocal x = gb.ones(2, { device = 'cpu' })\nreturn x:logsumexp(3)"
    )
    local output, status = h.gibbous(path "c.lua")
    assert.equal(1, status)
    assert.equal(
      "gibbous: " .. path "c.lua" .. ":3: gb.logsumexp: axis must be in 1..1, or -1..-1 from the end, got 3",
      output:match "[^\n]*"
    )
    for _, arguments in ipairs {
      path "missing.lua",
      "--nonsense",
      "-e",
      "-e 'error {}'",
      "-e 'x = gb.ones(2)[gb.ones(1) * 3]'",
    } do
      assert.equal(1, select(2, h.gibbous(arguments)), arguments)
    end
  end)

  it("has a REPL that prints expressions, continues lines and outlives errors", function()
    h.write(path "d.lua", "n = 2")
    h.write(path "input", "n + 1\nfor i = 1, n do\nprint(i * 10)\nend\nerror 'oops'\ngb.ones(n):sum() +\n40\n")
    local output, status = h.gibbous("--device cpu -i " .. path "d.lua" .. " <" .. path "input")
    assert.equal(0, status)
    assert.truthy(output:find "> 3\n.*10\n20\n.*oops.*42.0\n")
  end)

  it("stops a running loop at Ctrl-C", function()
    local output, status = h.gibbous [[-e 'io.popen("sleep 0.1; kill -INT $PPID") while true do end']]
    assert.equal(1, status)
    assert.truthy(output:find "interrupted!")
  end)

  it("takes the device from --device, then GIBBOUS_DEVICE", function()
    local host = h.build .. "/bin/gibbous"
    assert.same({ "cpu\n", 0 }, { h.shell("GIBBOUS_DEVICE=cpu " .. host .. " -e 'print(gb.device())'") })
    assert.same(
      { "cpu\n", 0 },
      { h.shell("GIBBOUS_DEVICE=cuda:99 " .. host .. " --device=cpu -e 'print(gb.device())'") }
    )
    local output, status = h.shell("CUDA_VISIBLE_DEVICES= " .. host .. " --device cuda -e 'print(1)'")
    assert.equal(1, status)
    assert.truthy(output:find '^gibbous: cannot use device "cuda": %a')
    output = h.shell("CUDA_VISIBLE_DEVICES= GIBBOUS_DEVICE= " .. host .. " --info")
    assert.truthy(output:find "\ncpu .*%(default%)\nno GPU: %a")
  end)
end)

describe("stock Lua #process", function()
  it("can require the module", function()
    local code =
      "local gb = require 'gibbous' collectgarbage 'incremental' print(gb.ones(500, 500):softmax():sum() // 1)"
    assert.same(
      { "500.0\n", 0 },
      { h.shell(("LUA_CPATH_5_4='%s/lib/?.so' lua5.4 -e %s"):format(h.build, h.quote(code))) }
    )
  end)
end)

h.each_device("the demo #process", function(device)
  local path = h.temporary_folder()

  it("gives the figures that NumPy gives in float64", function()
    local script = h.shell("pwd"):gsub("\n", "/scripts/demo.lua")
    local output, status = h.shell(
      ("cd %s && %s/bin/gibbous --device %s %s %s"):format(
        path "",
        h.build,
        device,
        h.quote(script),
        h.quote(h.fashion)
      )
    )
    assert.equal(0, status, output)
    for _, text in ipairs { "device: " .. device, "406 and 407: r = 0.778528", "accuracy 0.8554" } do
      assert.truthy(output:find(text, 1, true), text)
    end
    assert.is_true(tonumber(output:match "quantization error ([%d.]+)") < 4.3)
    assert.same({ 560, 560, 25 }, { string.unpack(">I4I4", h.read(path "prototypes.png"), 17) })
  end)
end)
