-- Written by `magma-build install`.
whatis(@DESCRIPTION@)

local prefix = @PREFIX@
setenv("MAGMA_DIR", prefix)
setenv("MAGMA_HOME", prefix)
setenv("MAGMA_ROOT", prefix)
prepend_path("CPATH", prefix .. "/include")
prepend_path("LIBRARY_PATH", prefix .. "/lib")
prepend_path("LD_LIBRARY_PATH", prefix .. "/lib")
prepend_path("PKG_CONFIG_PATH", prefix .. "/lib/pkgconfig")
prepend_path("CMAKE_PREFIX_PATH", prefix)
@TOOLKIT@
