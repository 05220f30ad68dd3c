; There are 2^31 ways to this number of steps. They are not all looked at, and the loop stays.
define void @many_ways(i64 %count, i1 %choice) {
start:
  br i1 %choice, label %p1, label %p1
p1:
  %count1 = phi i64 [ %count, %start ], [ %count, %start ]
  br i1 %choice, label %p2, label %p2
p2:
  %count2 = phi i64 [ %count1, %p1 ], [ %count1, %p1 ]
  br i1 %choice, label %p3, label %p3
p3:
  %count3 = phi i64 [ %count2, %p2 ], [ %count2, %p2 ]
  br i1 %choice, label %p4, label %p4
p4:
  %count4 = phi i64 [ %count3, %p3 ], [ %count3, %p3 ]
  br i1 %choice, label %p5, label %p5
p5:
  %count5 = phi i64 [ %count4, %p4 ], [ %count4, %p4 ]
  br i1 %choice, label %p6, label %p6
p6:
  %count6 = phi i64 [ %count5, %p5 ], [ %count5, %p5 ]
  br i1 %choice, label %p7, label %p7
p7:
  %count7 = phi i64 [ %count6, %p6 ], [ %count6, %p6 ]
  br i1 %choice, label %p8, label %p8
p8:
  %count8 = phi i64 [ %count7, %p7 ], [ %count7, %p7 ]
  br i1 %choice, label %p9, label %p9
p9:
  %count9 = phi i64 [ %count8, %p8 ], [ %count8, %p8 ]
  br i1 %choice, label %p10, label %p10
p10:
  %count10 = phi i64 [ %count9, %p9 ], [ %count9, %p9 ]
  br i1 %choice, label %p11, label %p11
p11:
  %count11 = phi i64 [ %count10, %p10 ], [ %count10, %p10 ]
  br i1 %choice, label %p12, label %p12
p12:
  %count12 = phi i64 [ %count11, %p11 ], [ %count11, %p11 ]
  br i1 %choice, label %p13, label %p13
p13:
  %count13 = phi i64 [ %count12, %p12 ], [ %count12, %p12 ]
  br i1 %choice, label %p14, label %p14
p14:
  %count14 = phi i64 [ %count13, %p13 ], [ %count13, %p13 ]
  br i1 %choice, label %p15, label %p15
p15:
  %count15 = phi i64 [ %count14, %p14 ], [ %count14, %p14 ]
  br i1 %choice, label %p16, label %p16
p16:
  %count16 = phi i64 [ %count15, %p15 ], [ %count15, %p15 ]
  br i1 %choice, label %p17, label %p17
p17:
  %count17 = phi i64 [ %count16, %p16 ], [ %count16, %p16 ]
  br i1 %choice, label %p18, label %p18
p18:
  %count18 = phi i64 [ %count17, %p17 ], [ %count17, %p17 ]
  br i1 %choice, label %p19, label %p19
p19:
  %count19 = phi i64 [ %count18, %p18 ], [ %count18, %p18 ]
  br i1 %choice, label %p20, label %p20
p20:
  %count20 = phi i64 [ %count19, %p19 ], [ %count19, %p19 ]
  br i1 %choice, label %p21, label %p21
p21:
  %count21 = phi i64 [ %count20, %p20 ], [ %count20, %p20 ]
  br i1 %choice, label %p22, label %p22
p22:
  %count22 = phi i64 [ %count21, %p21 ], [ %count21, %p21 ]
  br i1 %choice, label %p23, label %p23
p23:
  %count23 = phi i64 [ %count22, %p22 ], [ %count22, %p22 ]
  br i1 %choice, label %p24, label %p24
p24:
  %count24 = phi i64 [ %count23, %p23 ], [ %count23, %p23 ]
  br i1 %choice, label %p25, label %p25
p25:
  %count25 = phi i64 [ %count24, %p24 ], [ %count24, %p24 ]
  br i1 %choice, label %p26, label %p26
p26:
  %count26 = phi i64 [ %count25, %p25 ], [ %count25, %p25 ]
  br i1 %choice, label %p27, label %p27
p27:
  %count27 = phi i64 [ %count26, %p26 ], [ %count26, %p26 ]
  br i1 %choice, label %p28, label %p28
p28:
  %count28 = phi i64 [ %count27, %p27 ], [ %count27, %p27 ]
  br i1 %choice, label %p29, label %p29
p29:
  %count29 = phi i64 [ %count28, %p28 ], [ %count28, %p28 ]
  br i1 %choice, label %p30, label %p30
p30:
  %count30 = phi i64 [ %count29, %p29 ], [ %count29, %p29 ]
  br i1 %choice, label %p31, label %p31
p31:
  %count31 = phi i64 [ %count30, %p30 ], [ %count30, %p30 ]
  br i1 %choice, label %p32, label %p32
p32:
  br label %header
header:
  %left = phi i64 [ %count31, %p32 ], [ %next_left, %body ]
  %is_done = icmp eq i64 %left, 0
  br i1 %is_done, label %done, label %body
body:
  %next_left = add i64 %left, -1
  br label %header
done:
  ret void
}
