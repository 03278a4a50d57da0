-- A program may set any locale. What gibbous prints, draws, saves and says stays the same.
local h = require "spec.support.helpers"

-- Each of these prints something. They run in the C locale, and then in another.
local PROGRAM = [[
local gb, folder, locale = require "gibbous", ...
local x = gb.tensor { { 1.5, 2.25 }, { -0.125, 1234.5 }, { 3.5, 0.75 } }
assert(os.setlocale(locale))
local mark = ("%.1f"):format(0.5)
assert((mark == "0.5") == (locale == "C"), "the locale has no decimal mark of its own")

local function show(name)
  local file <close> = assert(io.open(folder .. name, "rb"))
  print(name, file:read "a")
end

print(x, x:to "float64")
print(require "gibbous.repl.show"({ 1.5, 2.25, x[1] }))
print((gb.info():match "%d%p%d of"):sub(2, 2))

for _, name in ipairs { "p.png", "p.svg", false } do
  local file = name and folder .. name or nil
  gb.plot.line(x[{ {}, 1 }], { file = file })
  print(name and show(name))
  gb.plot.scatter(x, { labels = { "b", "B", "a" }, file = file })
  print(name and show(name))
  gb.plot.heatmap(x / 1000, { annotate = true, labels = { 0.5, 1.5 }, file = file })
  print(name and show(name))
end

gb.save(folder .. "t.csv", x, { names = { "a", "b" } })
show "t.csv"
print(gb.load(folder .. "t.csv", { missing = -0.125 }))
assert(io.open(folder .. "u.csv", "w")):write("1.5,INF\n0.12345678901234567890123,-9.50\n"):close()
print(gb.load(folder .. "u.csv", { missing = -9.5 }))
assert(io.open(folder .. "X.IDX", "w")):write("\0\0\8\1\0\0\0\1\7"):close()
print(gb.load(folder .. "X.IDX"))

print(pcall(gb.zeros, 1.5))
print(pcall(gb.var, x, { ddof = -0.5 }))
print(pcall(gb.full, { 1 }, 300.5, { dtype = "uint8" }))
print(pcall(gb.plot.line, x, { limits = { 2.5, 0.5 } }))
print(pcall(gb.save, folder .. "t.csv", x[1], { names = { "a" }, categories = { a = { "p", "q" } } }))
print(gb.fuse(function(y) return y * 0.5 + 1.25 end)(x))
assert(("%.1f"):format(0.5) == mark, "the program's locale was not put back")
]]

local has_sources = h.read "/usr/share/i18n/locales/de_DE" ~= nil

if h.with(has_sources, "the package locales", "other locales") and h.with_program("localedef", "other locales") then
  h.each_device("another locale #process", function(device)
    local path = h.temporary_folder()

    local function run(locale, arguments)
      local command = "LOCPATH=%s LC_ALL=%s %s/bin/gibbous --device %s %s"
      local output, status = h.shell(command:format(path "", locale, h.build, device, arguments))
      assert.equal(0, status, output:sub(-500))
      return output
    end

    -- German has a decimal comma, and Turkish also lowers "I" to another letter than "i".
    for _, language in ipairs { "de_DE", "tr_TR" } do
      it("changes nothing, with " .. language, function()
        local locale = language .. ".UTF-8"
        local said, status = h.shell(("localedef -i %s -f UTF-8 %s"):format(language, path(locale)))
        assert.equal(0, status, said)
        local program = h.write(path "program.lua", PROGRAM) .. " " .. path "" .. " "
        local expected, lines = run("C", program .. "C"), run(locale, program .. locale):gmatch "[^\n]*"
        assert.truthy(expected:find("1234.5", 1, true))
        for line in expected:gmatch "[^\n]*" do
          assert.equal(line, lines())
        end

        local script = "scripts/knn.lua " .. path "t.csv" .. " -k 1"
        assert.equal(run("C", script), run(locale, "-e \"assert(os.setlocale '')\" " .. script))
      end)
    end
  end)
end
