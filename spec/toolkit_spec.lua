-- What `make` does with a toolkit. The toolkits here are shells of this spec's making, and nothing is compiled;
-- tools/check-toolkit builds with a real one.
local h = require "spec.support.helpers"

describe("the build #process", function()
  local path = h.temporary_folder()

  -- A toolkit with its headers and libraries under `root`, whose nvcc only describes itself.
  local function toolkit(release, chips, root)
    local home = path(release)
    h.shell(("mkdir -p %s/bin && cd %s && mkdir -p %s/include %s/lib"):format(home, home, root, root))
    h.shell(("cd %s/%s && touch include/cuda_runtime_api.h lib/libcudart_static.a"):format(home, root))
    local script = [[#!/bin/sh
      [ "$1" != --version ] || echo "Cuda compilation tools, release %s, V%s.1"
      [ "$1" != --list-gpu-code ] || printf 'sm_%%s\n' %s]]
    h.shell("chmod +x " .. h.write(home .. "/bin/nvcc", script:format(release, release, chips)))
    return home
  end

  local function commands(home)
    local output, status =
      h.shell(("env -i PATH=\"$PATH\" make --dry-run BUILD=%s CUDA_HOME=%s"):format(path "build", home))
    assert.equal(0, status, output)
    return output
  end

  local function chips_of_sort(output)
    return output:match "(%-gencode[^\n]*) %-MMD %-MP %-c kernels/sort/sort.cu"
  end

  it("is for the CPU with a toolkit that is too old, and says so", function()
    local output = commands(toolkit("11.8", "70 80 90", "."))
    assert.matches("needs CUDA 12.0 or later, and %S+ is release 11.8, so this build runs on the CPU only", output)
    assert.is_nil(output:find "libgibbous%-cuda")
  end)

  it("finds headers and libraries where conda-forge keeps them", function()
    local root = "targets/" .. h.shell("uname -m"):gsub("\n", "") .. "-linux"
    local home = toolkit("12.4", "80 90", root)
    local output = commands(home)
    assert.truthy(output:find(("-isystem %s/%s/include "):format(home, root), 1, true))
    assert.truthy(output:find(("-L%s/%s/lib "):format(home, root), 1, true))
  end)

  it("has machine code for each generation that nvcc lists, from Ampere on", function()
    local ampere = "-gencode=arch=compute_80,code=sm_80 -gencode=arch=compute_90,code="
    assert.equal(ampere .. "[sm_90,compute_90]", chips_of_sort(commands(toolkit("12.0", "52 75 80 86 89 90", "."))))
    assert.equal(
      ampere .. "[sm_90,sm_100,sm_110,sm_120,compute_90]",
      chips_of_sort(commands(toolkit("13.0", "75 80 86 90 100 110 103 120 121", ".")))
    )
  end)
end)
