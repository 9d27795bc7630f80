#!/bin/sh
# OpenFOAM's driven cavity on a finer mesh, in two parts.
set -e
cp -r /usr/share/doc/openfoam-examples/examples/incompressible/icoFoam/cavity/cavity/. .
sed -i 's/(20 20 1)/(200 200 1)/' system/blockMeshDict
sed -i 's/^deltaT.*/deltaT 0.0004;/; s/^endTime.*/endTime 0.014;/' system/controlDict
echo 'FoamFile { version 2.0; format ascii; class dictionary; object decomposeParDict; }
numberOfSubdomains 2; method simple; simpleCoeffs { n (2 1 1); delta 0.001; }' >system/decomposeParDict
blockMesh >/dev/null
decomposePar >/dev/null
