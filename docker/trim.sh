#!/bin/sh
# Remove from the folder site-packages what no service and no operator's command loads.
set -eu
cd "$1"

find . -type d -name tests -prune -exec rm -r {} +
find . -type f \( -name '*.pyi' -o -name '*.pyx' -o -name '*.pxd' -o -name '*.a' \
  -o -name '*.[ch]' -o -name '*.[ch]pp' \) -delete
rm -r pygments sqlalchemy/testing alembic/testing
(cd scipy && rm -r cluster fftpack integrate interpolate io odr signal stats)
(cd onnxruntime && rm -r quantization tools transformers)
rm onnxruntime/capi/libonnxruntime.so.* # the C library; Python's module has its own copy
rm PIL/_avif.*.so pillow.libs/libavif-*
rm -f numba/np/ufunc/tbbpool.*.so numba/np/ufunc/omppool.*.so

# Not the libraries in *.libs: auditwheel has rewritten them, and strip leaves some unloadable.
find . -name '*.so' -not -path '*.libs/*' -exec strip {} +
find . -name '*.so' -exec ldd {} + > /dev/null
hardlink --quiet --ignore-time ./*.libs
